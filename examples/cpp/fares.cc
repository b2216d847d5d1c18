// Converts a table of trips, and adds up the larger fares of the copy.
//
//   fares examples/trips.csv trips.parquet

#include <arrow/array.h>
#include <arrow/table.h>
#include <decant/decant.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: fares INPUT OUTPUT\n";
    return 2;
  }
  try {
    const decant::Summary summary = decant::convert({argv[1]}, argv[2]);
    std::cout << summary.rows << " trips\n";

    const auto table = decant::read_table(
        {argv[2]}, {.select = {"fare"}, .where = "fare > 20", .casts = {"fare=double"}});
    double total = 0;
    for (const auto& chunk : table->column(0)->chunks()) {
      for (const auto fare : static_cast<const arrow::DoubleArray&>(*chunk)) total += *fare;
    }
    std::cout << table->num_rows() << " fares over 20 come to " << total << "\n";
  } catch (const decant::Error& error) {
    std::cerr << "fares: " << error.what() << "\n";
    return 1;
  }
}
