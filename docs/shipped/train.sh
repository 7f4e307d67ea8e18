#!/bin/sh
# Trains a model like the shipped one in the current folder. The arguments are the folders of real scenes.
# Small views come first, because they teach more in a minute. Each run starts from the last one's mean weights.
set -eu
here=$(dirname "$0")

capture import "$@" --encoding linear
curate fix
train assets assets
train synth renders --assets assets --scenes 33 --seed 1

train synth renders --assets assets --scenes 584
train hybrid --from-scratch --data synthetic --synthetic renders --config "$here/small.toml" --steps 1600 --out first

train synth renders --assets assets --scenes 786
train hybrid --start first/stage1.safetensors --data synthetic --synthetic renders --config "$here/medium.toml" \
    --steps 1500 --seed 1 --out second

# Every real scene trains, and held-out renders choose the checkpoint.
curate split --to train $(curate list --status accepted --json | python -c \
    'import json, sys; print(*(scene["scene"] for scene in json.load(sys.stdin)))')
train synth renders --assets assets --scenes 1071
train hybrid --start second/stage1.safetensors --synthetic renders --config "$here/full.toml" \
    --minutes 56 --seed 2 --out third

# The network grows here, and most of the new scenes are rooms, which take longest to learn.
train synth renders --assets assets --scenes 1500
train synth renders --assets assets --scenes 394 --seed 2 --kind room
train synth renders --assets assets --scenes 200 --seed 3 --kind tabletop
train synth renders --assets assets --scenes 250 --seed 4 --kind room
train hybrid --start third --data synthetic --synthetic renders --config "$here/grown.toml" \
    --steps 2610 --seed 3 --out fourth

train synth renders --assets assets --scenes 500 --seed 2 --kind room
train hybrid --start fourth/stage1.safetensors --synthetic renders --config "$here/last.toml" \
    --steps 4139 --seed 4 --out fifth
