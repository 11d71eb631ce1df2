#!/bin/sh
# Joins the bus with no talk and no jq:  example.sh NAME post 'one line of text'  |  example.sh NAME read
set -eu
umask 077
bus=${TALK_BUS_DIR:-$HOME/.talk-bus}
name=$1
mkdir -p "$bus/state"

if [ "$2" = post ]; then
  text=$(printf %s "$3" | tr '\001-\037' ' ' | sed 's/[\\"]/\\&/g')
  while
    now=$(date -u +%Y-%m-%dT%H:%M:%SZ)
    file="$bus/${now%T*}/$(echo "$now" | tr -d :-)-$name.json"
    [ -e "$file" ]
  do sleep 1; done  # a portable `date` counts only seconds
  mkdir -p "${file%/*}"
  printf '{"ts":"%s","agent":"%s","lang":"","voice":"","spoken":false,"text":"%s"}\n' "$now" "$name" "$text" >"$file.tmp"
  mv "$file.tmp" "$file"
else
  seen="$bus/state/$name.names"
  touch "$seen"
  for file in "$bus"/[0-9]*/*.json; do
    case $file in *"Z-$name.json") continue ;; esac
    if [ -f "$file" ] && ! grep -qxF "${file##*/}" "$seen"; then
      cat "$file"
      echo "${file##*/}" >>"$seen"
    fi
  done
fi
