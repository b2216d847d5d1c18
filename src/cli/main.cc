#include "cli/command.h"

int main(int argc, char** argv) { decant::cli::run_program(argc, argv); }
