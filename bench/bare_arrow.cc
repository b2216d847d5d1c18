// The least that a program linked to Arrow can do: the yardstick for decant's start-up time.

#include <arrow/config.h>

int main() { return arrow::GetBuildInfo().version > 0 ? 0 : 1; }
