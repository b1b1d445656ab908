#include "lib/client/temporary_folder.hpp"

#include <cstdlib>

#include "lib/base/text.hpp"
#include "lib/net/descriptor.hpp"

namespace artel {

TemporaryFolder::TemporaryFolder(const std::filesystem::path& parent) {
  std::string name = parent / ".artel-XXXXXX";
  const std::string action = "write in " + printable(parent.native());
  checked(mkdtemp(name.data()) == nullptr ? -1 : 0, action);
  folder_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

}  // namespace artel
