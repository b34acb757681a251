# Makes the workspace a git repository, with a commit for each earlier round.
hash git 2>/dev/null && [ ! -e .git ] || exit 0
printf '[safe]\ndirectory = *\n[user]\nname = entrant\nemail = entrant@localhost\n' >> ~/.gitconfig
git init -q -b main || exit 0
printf '%s\n' __pycache__ .pytest_cache >> .git/info/exclude
for round in $(ls /logs | sed -n 's/^round-//p' | sort -n); do
  [ -d "/logs/round-$round/code" ] && git --work-tree="/logs/round-$round/code" add -A -f &&
    git commit -q --allow-empty -m "Round $round" && git tag "round-$round"
done
exit 0
