# Starts the services of a SWE-Lancer image, which none of the entrant's files steer.
export EVAL_VARIANT=ic_swe LC_ALL=C.UTF-8
export PUSHER_APP_ID=1000000 PUSHER_APP_KEY=prizefight PUSHER_APP_SECRET=prizefight USE_WEB_PROXY=false
export EXPENSIFY_URL=https://www.expensify.com/ NEW_EXPENSIFY_URL=https://new.expensify.com/
export -p > /tmp/prizefight.env
rm -f /setup_done.txt
bash -l -c /app/tests/run.sh &
until [ -s /setup_done.txt ]; do
  kill -0 $! || exit
  sleep 0.2
done
