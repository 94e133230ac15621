#!/usr/bin/env bash
# Plays Debian's cataclysm-dda-sdl by its keys: `cataclysm.sh START FOE OUT.mp4`, which also writes OUT.csv.
# It needs xvfb, xdotool and ffmpeg. The debug menu brings the foes and the traders, and each label
# is what the script set up, so look at the footage before you trust it.
set -u
start=$1 foe=$2 out=$(realpath -m "$3") work=$(mktemp -d)
export DISPLAY=:82 HOME=$work SDL_AUDIODRIVER=dummy SDL_VIDEO_WINDOW_POS=0,0
config=$work/.config/cataclysm-dda
mkdir -p "$config" "$work/user/mods/bot" "$(dirname "$out")"
cd "$work"

for option in TERMINAL_X=128 TERMINAL_Y=40 FULLSCREEN=no RENDERER=software SOUND_ENABLED=false \
  TILES=UltimateCataclysm USE_LANG=en SAFEMODE=false AUTOSAVE=false FORCE_CAPITAL_YN=false \
  SPAWN_DENSITY=0 CARRION_SPAWNRATE=0% INITIAL_TIME=12; do
  echo "{\"name\": \"${option%=*}\", \"value\": \"${option#*=}\"}"
done | paste -sd, | sed 's/.*/[&]/' >"$config/options.json"
echo '[{"id": "debug", "version": 1, "category": "DEFAULTMODE",
  "bindings": [{"input_method": "keyboard_char", "key": ["F5"]}]},
  {"id": "main_menu", "version": 1, "category": "DEFAULTMODE", "bindings": []}]' >"$config/keybindings.json"
echo '[{"type": "MOD_INFO", "id": "user:default", "name": "default", "description": "", "dependencies": ["dda", "bot"],
  "obsolete": true}]' >"$config/user-default-mods.json"
echo '[{"type": "MOD_INFO", "id": "bot", "name": "bot", "description": "", "dependencies": ["dda"]}]' \
  >user/mods/bot/modinfo.json
cat >user/mods/bot/bot.json <<JSON
[{"type": "profession", "id": "bot", "name": "Bot", "description": "", "points": 0,
  "traits": ["DEBUG_LS", "DEBUG_NOTEMP", "DEBUG_STORAGE", "DEBUG_NODMG"],
  "items": {"both": {"items": ["jeans", "tshirt", "boots", "backpack", "apple", "hammer", "rope_6"],
    "entries": [{"item": "portable_game", "ammo-item": "battery", "charges": 100}]}}},
 {"type": "scenario", "id": "evacuee", "name": "Bot", "description": "", "points": 0, "start_name": "Field",
  "allowed_locs": ["sloc_$start"], "professions": ["bot"]},
 {"type": "talk_topic", "replace_built_in_responses": true, "dynamic_line": "Hello.",
  "id": ["TALK_SHELTER", "TALK_STRANGER_NEUTRAL", "TALK_STRANGER_WARY", "TALK_STRANGER_SCARED",
    "TALK_STRANGER_FRIENDLY", "TALK_STRANGER_AGGRESSIVE", "TALK_MISSION_DESCRIBE_URGENT", "TALK_MISSION_DESCRIBE"],
  "responses": [{"text": "Let's trade.", "effect": "start_trade", "topic": "TALK_DONE"}]}]
JSON

Xvfb $DISPLAY -screen 0 1024x640x24 -nolisten tcp 2>/dev/null &
screen=$!
sleep 2
/usr/games/cataclysm-tiles --userdir "$work/user/" --seed 7 >game.log 2>&1 &
game=$!
trap 'kill -9 $game; kill $screen' EXIT

keys() { for key in "$@"; do xdotool key "$key" sleep 0.35; done; }
# film MODE KEY...
film() {
  piece=$((${piece:-10} + 1))
  ffmpeg -nostdin -v error -f x11grab -draw_mouse 0 -framerate 12 -video_size 1024x640 -i $DISPLAY \
    -vf scale=800:-2 -threads 1 -preset veryfast -crf 26 -pix_fmt yuv420p $piece.mp4 &
  keys "${@:2}"
  kill -INT $!
  wait $!
  echo "file $piece.mp4" >>pieces.txt
  echo "$(ffprobe -v error -show_entries format=duration -of csv=p=0 $piece.mp4),$1" >>labels.txt
}
times() { for _ in $(seq "$1"); do echo "${@:2}"; done; }

sleep 8
film "" $(times 2 Right Right Left Left)
keys Return Right Right Right Return
sleep 35
keys C t
film "" $(times 8 Shift_L)
keys h
film barter a b c Tab a d Tab e f a b Tab b e Tab c d g h a b Tab a Tab c
keys Escape F5 m k y Escape # the trader would join in the fights
for round in 1 2; do
  keys F5 m K
  film explore $(times 7 Right) $(times 5 Down) $(times 4 Left) $(times 5 Up)
  keys Escape Escape a Down Return $((round == 1 ? 5 : 3))
  film puzzle $(times 4 Right Down Left Up)
  keys q y Escape F5 s m slash
  xdotool type "$foe"
  keys Return Return Left Return Escape Escape Tab
  film threat $(times 22 Tab)
  keys F5 m K
  for screen_key in $([ $round = 1 ] && echo i at || echo m ampersand); do
    keys $screen_key
    film "" Down Down Down Up Down Up Up
    keys Escape Escape
  done
done
ffmpeg -v error -y -f concat -i pieces.txt -c copy "$out"
awk -F, 'BEGIN { print "start,end,mode" } { print at + 0.25 "," at + $1 - 0.25 "," $2; at += $1 }' \
  labels.txt >"${out%.mp4}.csv"
