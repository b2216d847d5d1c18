#include <arrow/array.h>
#include <arrow/array/util.h>
#include <arrow/extension/json.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "core/arena.h"
#include "decant/decant.h"
#include "scratch_folder.h"
#include "support.h"
#include "values/coded.h"
#include "values/concatenate.h"

namespace decant {
namespace {

ArrayPtr array_of(const TypePtr& type, const std::string& json) {
  return arrow::json::ArrayFromJSONString(type, json).ValueOrDie();
}

/// The items, drawn at random.
ArrayPtr drawn(const TypePtr& type, const std::vector<std::string>& items, Random& random) {
  std::string json = "[";
  for (int i = 0; i < 300; ++i) json += items[random.below(items.size())] + ",";
  json.back() = ']';
  return array_of(type, json);
}

std::vector<ArrayPtr> arrays_of_each_layout(Random& random) {
  const TypePtr& text = arrow::utf8();
  const std::string longer = "\"" + std::string(100, 'x') + "\"";
  const std::vector<std::string> strings{"null", R"("")", R"("ash")", longer};
  const std::vector<std::string> lists{"null", "[]", R"(["a", null])", R"(["b", "c", "d"])"};
  const arrow::FieldVector fields{arrow::field("a", arrow::list(text)),
                                  arrow::field("b", arrow::boolean())};
  return {
      drawn(arrow::null(), {"null"}, random),
      drawn(arrow::boolean(), {"null", "true", "false"}, random),
      drawn(arrow::int16(), {"1", "2", "3"}, random),
      drawn(arrow::decimal128(5, 2), {"null", R"("1.25")", R"("-7.00")"}, random),
      drawn(text, strings, random),
      drawn(arrow::large_binary(), strings, random),
      drawn(arrow::utf8_view(), strings, random),
      retyped(*drawn(text, {"null", R"("1")", R"("[]")"}, random), arrow::extension::json()),
      drawn(arrow::dictionary(arrow::int8(), text), strings, random),
      drawn(arrow::list(text), lists, random),
      drawn(arrow::list(text), {"null", "[]"}, random),
      drawn(arrow::large_list(text), lists, random),
      drawn(arrow::fixed_size_list(text, 2), {"null", R"(["a", null])", R"(["b", "c"])"}, random),
      drawn(arrow::map(text, arrow::int32()), {"null", "[]", R"([["a", 1], ["b", null]])"}, random),
      drawn(arrow::struct_(fields), {"null", R"([["a"], true])", "[null, false]"}, random),
      drawn(arrow::dense_union(fields), {R"([0, ["a"]])", "[1, true]", "[1, null]"}, random),
  };
}

TEST(Concatenate, SlicesOfAnyLayoutMakeTheArrayAgain) {
  Random random(1);
  Arena arena;
  for (const ArrayPtr& array : arrays_of_each_layout(random)) {
    SCOPED_TRACE(array->type()->ToString());
    for (int round = 0; round < 20; ++round) {
      const auto first = static_cast<int64_t>(random.below(20));
      arrow::ArrayDataVector pieces;
      for (int64_t at = first; at < array->length(); at += pieces.back()->length) {
        pieces.push_back(array->Slice(at, static_cast<int64_t>(random.below(70)))->data());
      }
      const ArrayPtr whole = arrow::MakeArray(concatenate(pieces, array->type(), arena));
      ASSERT_TRUE(whole->ValidateFull().ok());
      ASSERT_TRUE(whole->Equals(array->Slice(first)));
    }
  }
}

TEST(Concatenate, DifferentDictionariesStayApart) {
  const TypePtr type = arrow::dictionary(arrow::int8(), arrow::utf8(), /*ordered=*/true);
  const arrow::ArrayDataVector pieces{array_of(type, R"(["low", "high"])")->data(),
                                      array_of(type, R"(["low", "middle", "high"])")->data()};
  Arena arena;
  EXPECT_EQ(concatenate(pieces, type, arena), nullptr);
}

TEST(Concatenate, ListsWhoseOffsetsWouldOverflowStayApart) {
  const ArrayPtr offsets = array_of(arrow::int32(), "[0, 2000000000]");
  const DataPtr list =
      arrow::ListArray::FromArrays(*offsets, arrow::NullArray(2'000'000'000)).ValueOrDie()->data();
  Arena arena;
  EXPECT_EQ(concatenate(arrow::ArrayDataVector{list, list}, list->type, arena), nullptr);
}

TEST(BufferBytes, ASliceCountsOnlyItsOwnRows) {
  Random random(2);
  for (const ArrayPtr& array : arrays_of_each_layout(random)) {
    SCOPED_TRACE(array->type()->ToString());
    EXPECT_LE(buffer_bytes(*array->Slice(270)->data()), buffer_bytes(*array->data()) / 4);
  }
  EXPECT_EQ(
      buffer_bytes(*array_of(arrow::utf8(), R"(["ash", "birch", "elm"])")->Slice(1, 1)->data()), 9);
}

size_t resident_bytes(const uint8_t* begin, const uint8_t* end) {
  const auto page = static_cast<size_t>(::sysconf(_SC_PAGESIZE));
  begin -= reinterpret_cast<uintptr_t>(begin) % page;
  std::vector<unsigned char> pages((end - begin) / page + 1);
  EXPECT_EQ(::mincore(const_cast<uint8_t*>(begin), end - begin, pages.data()), 0);
  return page * std::ranges::count_if(pages, [](unsigned char flags) { return flags % 2 == 1; });
}

TEST(Arena, AKeptBufferKeepsItsBytesAndNotItsNeighbours) {
  constexpr size_t kSize = 30'001;  // So that all lie in one block.
  constexpr size_t kKeptBytes = 60 * kSize;
  arrow::BufferVector buffers;
  {
    Arena arena;
    arena.allocate(size_t{1} << 20);
    for (int i = 0; i < 400; ++i) {
      std::memset(buffers.emplace_back(arena.allocate(kSize))->mutable_data(), 'x', kSize);
    }
  }
  const uint8_t* const begin = buffers.front()->data();
  const uint8_t* const end = buffers.back()->data() + kSize;
  ASSERT_GE(resident_bytes(begin, end), 400 * kSize);
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (i % 20 != 0) buffers[i] = nullptr;
  }
  for (int tries = 0; tries < 300 && resident_bytes(begin, end) > kKeptBytes; ++tries) {
    ::usleep(100'000);
  }
  EXPECT_LE(resident_bytes(begin, end), kKeptBytes);
  for (size_t i = 0; i < buffers.size(); i += 20) {
    EXPECT_EQ(buffers[i]->ToString(), std::string(kSize, 'x'));
  }
}

TEST(Arena, MemoryIsUsedAgainOnlyWhenAllOfItsBlockIsFree) {
  constexpr size_t kSize = size_t{4} << 20;
  std::shared_ptr<arrow::Buffer> kept = Arena().allocate(kSize);
  std::memset(kept->mutable_data(), 'x', kSize);
  std::memset(Arena().allocate(kSize)->mutable_data(), 'y', kSize);
  EXPECT_EQ(kept->ToString(), std::string(kSize, 'x'));
  const uint8_t* const place = std::exchange(kept, nullptr)->data();
  EXPECT_EQ(Arena().allocate(kSize)->data(), place);
}

using ReadTable = ScratchFolder;

std::string trees(int first, int end) {
  std::string csv = "id,tree,height\n";
  for (int i = first; i < end; ++i) {
    csv += fmt::format("{},{},{}\n", i, i % 7 == 0 ? "" : std::string(1 + i % 5, 'a'), i % 30);
  }
  return csv;
}

void expect_trees(const arrow::Table& table, int64_t rows, int64_t step = 1) {
  ASSERT_TRUE(table.ValidateFull().ok());
  ASSERT_EQ(table.num_rows(), rows);
  const BatchPtr all = table.CombineChunksToBatch().ValueOrDie();
  const arrow::Int64Array ids(all->column_data(0));
  const arrow::StringArray names(all->column_data(1));
  const arrow::Int64Array heights(all->column_data(2));
  for (int64_t row = 0, i = 0; row < rows; ++row, i += step) {
    ASSERT_EQ(ids.Value(row), i);
    ASSERT_EQ(names.IsNull(row) ? "-" : names.GetString(row),
              i % 7 == 0 ? "-" : std::string(1 + i % 5, 'a'));
    ASSERT_EQ(heights.Value(row), i % 30);
  }
}

TEST_F(ReadTable, RowsComeInFewLargeBatches) {
  constexpr int kRows = 300'000;
  const std::string csv = file("trees.csv", trees(0, kRows));
  for (const std::string name : {"trees.parquet", "trees.orc", "trees.avro", "trees.csv"}) {
    SCOPED_TRACE(name);
    if (path(name) != csv) convert({csv}, path(name));
    const RunOptions run{.threads = 2};
    for (const auto& table :
         {read_table({path(name)}, {}, run), scan({path(name)}, {}, run)->ToTable().ValueOrDie()}) {
      expect_trees(*table, kRows);
      EXPECT_LE(table->column(0)->num_chunks(), 6);
    }
    expect_trees(*read_table({path(name)}, {.limit = 5000}), 5000);
    const auto few = read_table({path(name)}, {.where = "height = 0"});
    expect_trees(*few, kRows / 30, 30);
    EXPECT_EQ(few->column(0)->num_chunks(), 1);
  }
}

TEST_F(ReadTable, LongBatchesHaveTheTypesThatWereWritten) {
  Random random(3);
  Arena arena;
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (const ArrayPtr& array : arrays_of_each_layout(random)) {
    const arrow::ArrayDataVector copies(100, array->data());
    columns.push_back(arrow::MakeArray(concatenate(copies, array->type(), arena)));
    fields.push_back(arrow::field(fmt::format("c{}", fields.size()), array->type()));
  }
  const auto table = arrow::Table::Make(arrow::schema(fields), columns);
  for (const std::string name : {"all.parquet", "all.orc"}) {
    arrow::TableBatchReader batches(table);
    write(batches, path(name));
    for (const auto& read :
         {read_table({path(name)}), scan({path(name)})->ToTable().ValueOrDie()}) {
      ASSERT_TRUE(read->ValidateFull().ok()) << name;
      for (int i = 0; i < table->num_columns(); ++i) {
        const TypePtr& type = fields[i]->type();
        EXPECT_TRUE(read->field(i)->type()->Equals(type)) << name << " " << *type;
        // Neither keeps its inner layout.
        if (type->id() == arrow::Type::DICTIONARY || arrow::is_union(type->id())) continue;
        EXPECT_TRUE(read->column(i)->Equals(table->column(i))) << name << " " << *type;
      }
    }
  }
}

TEST_F(ReadTable, SmallFilesAreJoined) {
  Inputs inputs;
  for (int i = 0; i < 50; ++i) {
    inputs.push_back(file(fmt::format("{:02}.csv", i), trees(10 * i, 10 * i + 10)));
  }
  const auto table = read_table(inputs);
  expect_trees(*table, 500);
  EXPECT_EQ(table->column(0)->num_chunks(), 1);
}

}  // namespace
}  // namespace decant
