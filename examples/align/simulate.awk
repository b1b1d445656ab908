# Prints a random genome of `bases` letters as FASTA. Given `reads`, it prints that many pieces of it as FASTQ instead,
# with the letter at `mutation` changed. Each `lane` gives other pieces.

# Park and Miller's generator: awk's own differs from one awk to the next.
function random(below) {
  seed = seed * 16807 % 2147483647
  return int(seed / 2147483647 * below)
}

BEGIN {
  seed = 1
  for (i = 1; i <= bases; i++) genome = genome substr("ACGTA", 1 + random(4) + (i == mutation), 1)
  if (!reads) {
    print ">genome\n" genome
    exit
  }
  seed += lane
  read_length = 100
  for (i = 0; i < read_length; i++) quality = quality "I"
  for (i = 0; i < reads; i++) {
    print "@lane" lane "-" i "\n" substr(genome, 1 + random(bases - read_length + 1), read_length) "\n+\n" quality
  }
}
