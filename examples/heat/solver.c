// Heat in a thin plate whose opposite sides meet: conduction, loss by radiation, and torches that spiral over it.
//
//   solver init P STRIP TOP BOTTOM                        strip P, cold
//   solver step T P ABOVE OLD BELOW STRIP TOP BOTTOM      strip P after step T, from OLD and its neighbours' edges
//   solver join FOLDER NUMBERS PICTURE                    the plate, from the strips FOLDER/1, FOLDER/2, ...
//   solver whole NUMBERS [PICTURE]                        the same numbers, from one process and with no strips
//
// The sizes come from the environment, under the names and with the defaults of task.yaml.

#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { torches = 5, size_max = 16384 };
static const float room_kelvin = 293;
static const double pi = 3.14159265358979323846;

static int strips, steps, sweeps, width, height;

// Plumbing

static void fail(const char* subject, const char* fault) {
  fprintf(stderr, "solver: %s: %s\n", subject, fault);
  exit(1);
}

static int number(const char* name, const char* text, int most) {
  char* end = NULL;
  const long value = strtol(text, &end, 10);
  if (*end != '\0' || value < 1 || value > most) {
    fprintf(stderr, "solver: %s must be a whole number from 1 to %d\n", name, most);
    exit(1);
  }
  return (int)value;
}

static int setting(const char* name, int fallback, int most) {
  const char* text = getenv(name);
  return text ? number(name, text, most) : fallback;
}

static void* allocate(size_t bytes) {
  void* memory = calloc(bytes, 1);
  if (!memory) fail("memory", strerror(errno));
  return memory;
}

static FILE* open_file(const char* path, const char* mode) {
  FILE* file = fopen(path, mode);
  if (!file) fail(path, strerror(errno));
  return file;
}

static void close_file(FILE* file, const char* path) {
  if (ferror(file) || fclose(file) != 0) fail(path, strerror(errno));
}

static size_t cells(int rows) { return (size_t)rows * (size_t)width; }

static void read_rows(const char* path, float* into, int rows) {
  FILE* file = open_file(path, "rb");
  if (fread(into, sizeof(float), cells(rows), file) != cells(rows)) fail(path, "too short");
  close_file(file, path);
}

static void write_rows(const char* path, const float* from, int rows) {
  FILE* file = open_file(path, "wb");
  fwrite(from, sizeof(float), cells(rows), file);
  close_file(file, path);
}

// Physics

static float* cold_rows(int rows) {
  float* plate = allocate(cells(rows) * sizeof(float));
  for (size_t i = 0; i < cells(rows); ++i) plate[i] = room_kelvin;
  return plate;
}

// One explicit time step of one row, with the nine-point Laplacian: five points would make round spots square.
static void conduct(const float* above, const float* row, const float* below, float* next) {
  const float room_squared = room_kelvin * room_kelvin;
  for (int x = 0; x < width; ++x) {
    const int left = x == 0 ? width - 1 : x - 1;
    const int right = x == width - 1 ? 0 : x + 1;
    const float sides = (above[x] + below[x]) + (row[left] + row[right]);
    const float corners = (above[left] + above[right]) + (below[left] + below[right]);
    const float squared = row[x] * row[x];
    const float radiated = 2e-13F * (squared * squared - room_squared * room_squared);
    next[x] = row[x] + 0.06F * (4 * sides + corners - 20 * row[x]) - radiated;
  }
}

typedef struct {
  double x, y, radius, power;
} Torch;

static void place_torches(int sweep, Torch placed[torches]) {
  const double progress = (double)sweep / steps / sweeps;
  const double reach = 0.04 + 0.80 * progress;
  for (int i = 0; i < torches; ++i) {
    const double angle = 2 * pi * (0.55 * progress + (double)i / torches) + 0.5;
    placed[i] = (Torch){.x = width / 2.0 * (1 + reach * cos(angle)),
                        .y = height / 2.0 * (1 + reach * sin(angle)),
                        .radius = 1 + height / 36.0,
                        .power = 90 * reach};
  }
}

static void burn(const Torch* torch, int y, float* row) {
  const double dy = (y - torch->y) / torch->radius;
  if (fabs(dy) >= 1) return;
  for (int x = 0; x < width; ++x) {
    const double dx = (x - torch->x) / torch->radius;
    const double nearness = 1 - dx * dx - dy * dy;
    if (nearness > 0) row[x] += (float)(torch->power * nearness * nearness);
  }
}

// Computes rows [from, to) of `next`. Both buffers hold `rows` rows, of which the first is row `top` of the plate.
static void sweep_rows(int sweep, int top, int rows, int from, int to, const float* now, float* next) {
  Torch placed[torches];
  place_torches(sweep, placed);
  for (int y = from; y < to; ++y) {
    conduct(now + cells((y + rows - 1) % rows), now + cells(y), now + cells((y + 1) % rows), next + cells(y));
    for (int i = 0; i < torches; ++i) burn(&placed[i], (top + y + height) % height, next + cells(y));
  }
}

static void swap(float** a, float** b) {
  float* kept = *a;
  *a = *b;
  *b = kept;
}

// The picture

// From 0 at room temperature to 1 at the hottest, stretched so that faint warmth shows.
static double warmth(float kelvin, float hottest) {
  return log1p(fmax(kelvin - room_kelvin, 0) / 40) / log1p(fmax(hottest - room_kelvin, 1) / 40);
}

// The colours of glowing metal, with isotherms that `slope` keeps about a pixel wide.
static void paint(double level, double slope, uint8_t* pixel) {
  enum { stops = 8, isotherms = 14 };
  static const double palette[stops][3] = {{6, 7, 22},    {26, 16, 74},   {74, 18, 112},  {136, 30, 112},
                                           {200, 54, 84}, {244, 112, 36}, {253, 192, 58}, {255, 253, 226}};
  const double place = level * (stops - 1);
  const int stop = (int)fmin(place, stops - 2);
  const double pixels_to_line = fabs(fmod(level * isotherms, 1) - 0.5) / (slope * isotherms + 1e-9);
  const double line = 0.2 * fmax(1 - pixels_to_line, 0);
  for (int channel = 0; channel < 3; ++channel) {
    const double low = palette[stop][channel];
    const double colour = low + (place - stop) * (palette[stop + 1][channel] - low);
    pixel[channel] = (uint8_t)(colour + line * (255 - colour));
  }
}

static uint8_t* put_big_endian(uint8_t* at, uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) *at++ = (uint8_t)(value >> shift);
  return at;
}

// `chunk` is the four letters of its type, then its data.
static void write_chunk(FILE* file, const uint8_t* chunk, size_t bytes) {
  uint32_t crc = 0xffffffff;
  for (size_t i = 0; i < bytes; ++i) {
    crc ^= chunk[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  }
  uint8_t word[4];
  put_big_endian(word, (uint32_t)bytes - 4);
  fwrite(word, 1, 4, file);
  fwrite(chunk, 1, bytes, file);
  put_big_endian(word, ~crc);
  fwrite(word, 1, 4, file);
}

// A PNG with each line in an uncompressed deflate block, which needs no library.
static void write_png(const char* path, const uint8_t* lines, size_t line_bytes) {
  FILE* file = open_file(path, "wb");
  fputs("\x89PNG\r\n\x1a\n", file);
  uint8_t header[17] = {'I', 'H', 'D', 'R', [12] = 8, [13] = 2};  // Eight bits each of red, green and blue.
  put_big_endian(put_big_endian(header + 4, (uint32_t)width), (uint32_t)height);
  write_chunk(file, header, sizeof header);

  uint8_t* data = allocate(10 + (5 + line_bytes) * (size_t)height);
  memcpy(data, "IDAT\x78\x01", 6);
  uint8_t* end = data + 6;
  uint32_t sum = 1, sum_of_sums = 0;  // Adler-32.
  for (int y = 0; y < height; ++y) {
    const uint8_t block[5] = {y == height - 1, (uint8_t)line_bytes, (uint8_t)(line_bytes >> 8), (uint8_t)~line_bytes,
                              (uint8_t)(~line_bytes >> 8)};
    memcpy(end, block, sizeof block);
    end += sizeof block;
    for (size_t i = 0; i < line_bytes; ++i) {
      *end++ = *lines;
      sum = (sum + *lines++) % 65521;
      sum_of_sums = (sum_of_sums + sum) % 65521;
    }
  }
  end = put_big_endian(end, sum_of_sums << 16 | sum);
  write_chunk(file, data, (size_t)(end - data));
  write_chunk(file, (const uint8_t*)"IEND", 4);
  close_file(file, path);
  free(data);
}

static void write_picture(const char* path, const float* plate) {
  float hottest = room_kelvin;
  for (size_t i = 0; i < cells(height); ++i) hottest = fmaxf(hottest, plate[i]);
  const size_t line_bytes = 1 + 3 * (size_t)width;  // The first byte, zero, says that the line is not filtered.
  uint8_t* lines = allocate(line_bytes * (size_t)height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const double here = warmth(plate[cells(y) + x], hottest);
      const double right = warmth(plate[cells(y) + (x + 1) % width], hottest);
      const double below = warmth(plate[cells((y + 1) % height) + x], hottest);
      paint(here, hypot(right - here, below - here), lines + line_bytes * y + 1 + 3 * x);
    }
  }
  write_png(path, lines, line_bytes);
  free(lines);
}

// Nine digits tell any two floats apart.
static void write_numbers(const char* path, const float* plate) {
  FILE* file = open_file(path, "w");
  for (size_t i = 0; i < cells(height); ++i) fprintf(file, "%.9g%c", plate[i], (i + 1) % width ? ' ' : '\n');
  close_file(file, path);
}

// The commands

static int first_row(int strip) { return height * (strip - 1) / strips; }

static int rows_in(int strip) { return first_row(strip + 1) - first_row(strip); }

static void write_strip(char** paths, const float* strip, int rows) {
  write_rows(paths[0], strip, rows);
  write_rows(paths[1], strip, sweeps);
  write_rows(paths[2], strip + cells(rows - sweeps), sweeps);
}

static void init(int strip, char** outputs) {
  if (sweeps > height / strips) fail("sweeps", "must be at most height / n, the rows in a strip");
  float* plate = cold_rows(rows_in(strip));
  write_strip(outputs, plate, rows_in(strip));
  free(plate);
}

// Heat moves one row in a sweep, so each sweep uses up one row of either neighbour's edge.
static void step(int time, int strip, char** inputs, char** outputs) {
  const int own = rows_in(strip);
  const int rows = own + 2 * sweeps;
  float* now = cold_rows(rows);
  float* next = cold_rows(rows);
  read_rows(inputs[0], now, sweeps);
  read_rows(inputs[1], now + cells(sweeps), own);
  read_rows(inputs[2], now + cells(sweeps + own), sweeps);
  for (int i = 1; i <= sweeps; ++i) {
    sweep_rows((time - 1) * sweeps + i, first_row(strip) - sweeps, rows, i, rows - i, now, next);
    swap(&now, &next);
  }
  write_strip(outputs, now + cells(sweeps), own);
  free(now);
  free(next);
}

static void join(const char* folder, const char* numbers, const char* picture) {
  float* plate = cold_rows(height);
  for (int strip = 1; strip <= strips; ++strip) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%d", folder, strip);
    read_rows(path, plate + cells(first_row(strip)), rows_in(strip));
  }
  write_numbers(numbers, plate);
  write_picture(picture, plate);
  free(plate);
}

static void whole(const char* numbers, const char* picture) {
  float* now = cold_rows(height);
  float* next = cold_rows(height);
  for (int sweep = 1; sweep <= steps * sweeps; ++sweep) {
    sweep_rows(sweep, 0, height, 0, height, now, next);
    swap(&now, &next);
  }
  write_numbers(numbers, now);
  if (picture) write_picture(picture, now);
  free(now);
  free(next);
}

int main(int count, char** words) {
  strips = setting("n", 8, size_max);
  steps = setting("steps", 60, 100000);
  sweeps = setting("sweeps", 40, size_max);
  width = setting("width", 1280, size_max);
  height = setting("height", 800, size_max);

  if (count == 6 && strcmp(words[1], "init") == 0) {
    init(number("P", words[2], strips), words + 3);
  } else if (count == 10 && strcmp(words[1], "step") == 0) {
    step(number("T", words[2], steps), number("P", words[3], strips), words + 4, words + 7);
  } else if (count == 5 && strcmp(words[1], "join") == 0) {
    join(words[2], words[3], words[4]);
  } else if ((count == 3 || count == 4) && strcmp(words[1], "whole") == 0) {
    whole(words[2], words[3]);
  } else {
    fail("usage", "init, step, join or whole; see the top of solver.c");
  }
  return 0;
}
