# Reads modules' paths, such as rich/text.py, and prints the installed files that have them.
shopt -s nullglob
mapfile -t roots < <(python -P -c '
import site, sys
print(*sys.path, *site.getsitepackages([sys.base_prefix]), "/usr/lib/python3/dist-packages", sep="\n")' | grep -e '-packages$')
while IFS= read -r module; do
    for root in "${roots[@]}"; do
        for file in "$root/$module" "$root"/*/{_vendor,vendor,vendored}/"$module"; do
            [ -f "$file" ] && echo "$file"
        done
    done
done
