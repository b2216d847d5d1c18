#pragma once

#include <string>

#include "io/folder_target.h"
#include "io/temporary.h"

namespace decant {

/// A hidden folder to prepare a change to `destination` in: beside it or, if nothing can be renamed
/// from there, inside it. Its name is always the same, so it is also the lock among writers.
/// `name` is the destination as the user knows it.
TemporaryFolder work_folder(const std::string& destination, const std::string& name,
                            const FolderTarget::Notify& notify);

}  // namespace decant
