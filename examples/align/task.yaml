# yaml-language-server: $schema=../../docs/task.schema.json
# Aligns each lane's reads, merges the lanes of each sample, calls its variants, and plots them.
name: align

params:
  bases: 20000
  bwa_flags: -M
  bins: 50
  plotting: plot.yaml  # Or the name of a conda environment that has matplotlib.

subtasks:
  genome:
    inputs: [simulate.awk]
    outputs: [genome.fa]
    run: awk -f simulate.awk -v bases="$bases" > genome.fa

  sequence:
    foreach: units.csv  # Sets $sample, $lane, $reads and $mutation.
    inputs: [simulate.awk]
    outputs: [reads/$sample-$lane.fq]
    run: awk -f simulate.awk -v bases="$bases" -v lane="$lane" -v reads="$reads" -v mutation="$mutation" > "reads/$sample-$lane.fq"

  index:
    inputs: [genome.fa]
    outputs: [index/]
    run: mkdir -p index && bwa index -p index/genome genome.fa

  align:
    foreach: units.csv
    inputs: [index/, reads/$sample-$lane.fq]
    outputs: [lanes/$sample-$lane.bam]
    cores: 2
    memory: [1G, 4G]
    run: |
      bwa mem $bwa_flags -t "$ARTEL_CORES" -R "@RG\tID:$sample-$lane\tSM:$sample" index/genome "reads/$sample-$lane.fq" 2> bwa.log |
        samtools sort --no-PG -o "lanes/$sample-$lane.bam"

  merge:
    foreach: {sheet: units.csv, by: [sample]}
    inputs: [lanes/$sample-$lane.bam]  # All the sample's lanes.
    outputs: [aligned/$sample.bam]
    run: samtools merge --no-PG "aligned/$sample.bam" lanes/*.bam

  # A variant is a position where most of at least three reads differ from the genome.
  call:
    foreach: {sheet: units.csv, by: [sample]}
    inputs: [genome.fa, aligned/$sample.bam]
    outputs: [calls/$sample.tsv, depth/$sample.tsv]
    run: |
      samtools depth -a "aligned/$sample.bam" > "depth/$sample.tsv"
      samtools mpileup -B --no-output-ends -f genome.fa "aligned/$sample.bam" |
        awk -v OFS='\t' -v sample="$sample" '{ other = toupper($5); gsub(/[^ACGT]/, "", other) }
          $4 >= 3 && 2 * length(other) > $4 { print sample, $2, $3, substr(other, 1, 1), $4 }' > "calls/$sample.tsv"

  report:
    inputs: [calls/*.tsv]
    outputs: [variants.tsv]
    run: printf 'sample\tposition\treference\tvariant\tdepth\n' | cat - calls/*.tsv > variants.tsv

  plot:
    conda: $plotting
    inputs: [plot.py, variants.tsv, depth/*.tsv]
    outputs: [depth.svg]
    run: python3 plot.py "$bins" variants.tsv depth/*.tsv > depth.svg

results: [variants.tsv, depth.svg, aligned/*.bam]
