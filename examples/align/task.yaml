# yaml-language-server: $schema=../../docs/task.schema.json
# Aligns each sample's reads against one shared index, and finds the mutation that was planted in it.
name: align

vars:
  bases: 20000

subtasks:
  genome:
    inputs: [simulate.awk]
    outputs: [genome.fa]
    run: awk -f simulate.awk -v bases="$bases" > genome.fa

  index:
    inputs: [genome.fa]
    outputs: [index/]
    run: mkdir -p index && bwa index -p index/genome genome.fa

  sequence:
    foreach: samples.csv  # Sets $sample, $reads and $mutation.
    inputs: [simulate.awk]
    outputs: [reads/$sample.fq]
    run: awk -f simulate.awk -v bases="$bases" -v reads="$reads" -v mutation="$mutation" > "reads/$sample.fq"

  align:
    foreach: samples.csv
    inputs: [index/, reads/$sample.fq]
    outputs: [aligned/$sample.bam]
    run: bwa mem -t "$ARTEL_CORES" index/genome "reads/$sample.fq" | samtools sort --no-PG -o "aligned/$sample.bam"

  # Every read must align, and most must differ from the genome at the mutation, and nowhere else.
  call:
    foreach: samples.csv
    inputs: [genome.fa, aligned/$sample.bam]
    outputs: [calls/$sample.tsv]
    run: |
      aligned=$(samtools view -c -F 4 "aligned/$sample.bam")
      found=$(samtools mpileup -B --no-output-ends -f genome.fa "aligned/$sample.bam" |
        awk 'gsub(/[ACGTacgt]/, "", $5) * 2 > $4 { print $2 }')
      printf '%s\t%s\t%s\n' "$sample" "$aligned" "$found" | tee "calls/$sample.tsv" >&2
      [[ $aligned == "$reads" && $found == "$mutation" ]]

  report:
    inputs: [calls/*.tsv]
    outputs: [report.tsv]
    run: printf 'sample\taligned\tmutation\n' | cat - calls/*.tsv > report.tsv

results: [report.tsv, aligned/*.bam]
