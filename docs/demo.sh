#!/bin/sh
# Shoot, check, train and decompose with the virtual camera, in a new folder under demo/.
set -eu
mkdir -p demo
cd "$(mktemp -d demo/try-XXXX)"
show() { printf '\n$ %s\n' "$*"; "$@"; }

for seed in 1 2 3 4 5; do
    show capture scene --lights 4 --camera virtual --yes --seed "$seed"
done
show capture scene bumped --lights 4 --camera virtual --yes --seed 7 --accident bump
show curate check
show curate reject bumped
show train hybrid --db scenes.db --minutes 3

show curate reflectance virtual-1 --out reflectance
show curate export exported
unseen=$(ls exported/validation/*/*.exr | head -n 1)
show unshade decompose "$unseen" --model runs/001 --out layers
printf '\nThe reflectance of a scene, from its four lightings:\n'
ls "$PWD"/reflectance/*
printf '\nInput, reflectance and shading of a frame that the model never trained on:\n'
ls "$PWD"/layers/*sheet*
