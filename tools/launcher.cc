// A wheel's `decant` command. The real program lies in site-packages with its libraries, and only
// the installer knows the way there from bin/. Asking Python would take longer than a small job.

#include <glob.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

int main(int /*argc*/, char** argv) {
  constexpr int kFailed = 2;
  std::error_code error;
  const auto prefix =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  std::string pattern;
  for (const char c : prefix.native()) {
    if (std::string_view("\\*?[]{},").contains(c)) pattern += '\\';
    pattern += c;
  }
  // A prefix, as a virtual environment and --user have; --home; and --target. Several Pythons may
  // share a prefix, so the version is part of what is sought.
  pattern +=
      "{/lib{,64}/python*/*-packages,/lib{,64}/python,}/decant_data-" DECANT_VERSION ".dist-info";
  glob_t found{};
  if (error || ::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) {
    std::ignore = std::fprintf(stderr,
                               "decant: error: decant-data " DECANT_VERSION
                               " is not installed under %s; "
                               "link to this command rather than copy it\n",
                               prefix.c_str());
    return kFailed;
  }
  const auto program =
      std::filesystem::path(found.gl_pathv[0]).replace_filename("decant/bin/decant");
  ::execv(program.c_str(), argv);
  std::perror(("decant: error: " + program.native()).c_str());
  return kFailed;
}
