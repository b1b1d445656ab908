/* The loop of an Artel worker. It needs cJSON: link with -lcjson. */
#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Calls `run` in each run's folder, with that run's variables in the environment, and answers with what it returns. */
static void artel_serve(int (*run)(void)) {
  const int artel = atoi(getenv("ARTEL_WORKER_FD"));
  FILE* requests = fdopen(artel, "r");
  char* line = NULL;
  for (size_t room = 0; getline(&line, &room, requests) > 0;) {
    cJSON* request = cJSON_Parse(line);
    const cJSON* variable = NULL;
    cJSON_ArrayForEach(variable, cJSON_GetObjectItem(request, "env")) setenv(variable->string, variable->valuestring, 1);
    const int code = chdir(cJSON_GetObjectItem(request, "folder")->valuestring) == 0 ? run() : 1;
    cJSON_Delete(request);
    fflush(NULL);
    dprintf(artel, "{\"exit_code\": %d}\n", code);
  }
  free(line);
}
