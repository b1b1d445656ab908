# yaml-language-server: $schema=../../docs/task.schema.json
# Counts the words of each file in a folder side by side, then adds the counts up.
name: wordcount

params:
  folder: texts

subtasks:
  count:
    foreach: $folder/${entry}  # Each file or subfolder there.
    inputs: [$folder/$entry]
    outputs: [counts/$entry]
    env: {LC_ALL: C.UTF-8}
    # A name reaches the command only as a quoted variable, and "./" keeps a leading dash from reading as an option.
    run: |
      find "./$folder/$entry" -type f -exec sed -E 's/[[:alnum:]]+/\L&/g; s/[^[:alnum:]]+/\n/g' {} + |
        sed '/^$/d' | sort | uniq -c > "counts/$entry"

  total:
    inputs: [counts/*]
    outputs: [words.txt]
    env: {LC_ALL: C}
    run: |
      find counts -type f -exec cat {} + |
        awk '{ total[$2] += $1 } END { for (word in total) print total[word], word }' |
        sort -k1,1nr -k2 > words.txt
