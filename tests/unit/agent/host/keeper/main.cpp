#include "agent/host/daemon.hpp"

int main() { return artel::run_keeper(); }
