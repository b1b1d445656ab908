# yaml-language-server: $schema=../../docs/task.schema.json
# Splits a clip at its key frames, encodes the pieces side by side, and joins them.
name: video

params:
  seconds: 6
  size: 160x120
  quality: 23

env:
  # With no version tags and no random ids in the files, each run writes the same bytes.
  EXACT: -fflags +bitexact -flags +bitexact

subtasks:
  film:
    outputs: [clip.mkv]
    run: ffmpeg -v error -f lavfi -i "testsrc2=size=$size:rate=10:duration=$seconds" -c:v ffv1 -g 10 $EXACT clip.mkv

  split:
    inputs: [clip.mkv]
    outputs: [pieces/]  # How many there are is known only once it has run.
    run: |
      mkdir -p pieces
      ffmpeg -v error -i clip.mkv -c copy -f segment -segment_time 1 -reset_timestamps 1 $EXACT pieces/%04d.mkv

  encode:
    foreach: pieces/${piece}.mkv
    inputs: [pieces/$piece.mkv]
    outputs: [encoded/$piece.mp4]
    run: ffmpeg -v error -i "pieces/$piece.mkv" -c:v libx264 -crf "$quality" -threads 1 $EXACT "encoded/$piece.mp4"

  merge:
    inputs: [encoded/*.mp4]
    outputs: [video.mp4]
    run: |
      printf "file '%s'\n" encoded/*.mp4 > list.txt
      ffmpeg -v error -f concat -i list.txt -c copy $EXACT video.mp4

  # A frame that is missing or out of place is far from the clip's.
  check:
    inputs: [clip.mkv, video.mp4]
    outputs: [check.txt]
    run: |
      ffmpeg -v error -i video.mp4 -i clip.mkv -lavfi psnr=stats_file=frames.txt:shortest=1 -f null -
      awk -F '[ :]' -v expected=$((seconds * 10)) '
        NR == 1 || $12 < worst { worst = $12 }
        END {
          printf "%d of %d frames; the worst has a PSNR of %.1f dB\n", NR, expected, worst
          exit !(NR == expected && worst > 28)
        }' frames.txt | tee check.txt >&2

results: [video.mp4, check.txt]
