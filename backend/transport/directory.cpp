#include "backend/transport/directory.h"

#include <sys/stat.h>

#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

#include "backend/transport/pairing.h"

namespace tarry::backend {
namespace {

uint64_t namespace_id(const char* path) {
  struct stat status {};
  return stat(path, &status) == 0 ? status.st_ino : 0;
}

// Without a boot id nothing can be shown to be shared, and TCP is right either way.
std::string boot_id() {
  std::string id;
  return std::ifstream("/proc/sys/kernel/random/boot_id") >> id ? id : "?" + make_secret();
}

std::istream& operator>>(std::istream& stream, Listing& listing) {
  return stream >> std::quoted(listing.socket_name) >> std::quoted(listing.endpoint.address) >>
         listing.endpoint.port >> std::quoted(listing.network) >> std::quoted(listing.host);
}

}  // namespace

Listing Listing::here(std::string socket_name, Endpoint endpoint, const std::string& label) {
  // Machines restored from one snapshot share a boot id, but seldom a name.
  return {std::move(socket_name), std::move(endpoint),
          fmt::format("{}/{}", boot_id(), namespace_id("/proc/self/ns/net")),
          fmt::format("{}/{}/{}/{}", host_name(), namespace_id("/proc/self/ns/user"), geteuid(),
                      label)};
}

std::vector<int> Directory::hosts() const {
  std::map<std::pair<std::string, std::string>, int> numbers;
  std::vector<int> hosts;
  hosts.reserve(listings.size());
  for (const Listing& listing : listings) {
    const int next = static_cast<int>(numbers.size());
    hosts.push_back(numbers.try_emplace({listing.network, listing.host}, next).first->second);
  }
  return hosts;
}

void Directory::check_addresses() const {
  for (size_t rank = 0; rank < listings.size(); ++rank) {
    const Listing& listing = listings[rank];
    if (!is_loopback(listing.endpoint.address)) continue;
    const auto remote = std::ranges::find_if(listings, [&](const Listing& other) {
      return other.network != listing.network && !is_loopback(other.endpoint.address);
    });
    if (remote == listings.end()) continue;
    fail("job",
         "rank {} listens on {}, which rank {} cannot reach from another host; set "
         "TARRY_INTERFACE to an interface that it can",
         rank, listing.endpoint.address, remote - listings.begin());
  }
}

std::string encode(const Listing& listing) {
  std::ostringstream text;
  text << std::quoted(listing.socket_name) << std::quoted(listing.endpoint.address)
       << std::to_string(listing.endpoint.port) << std::quoted(listing.network)
       << std::quoted(listing.host);
  return text.str();
}

std::string encode(const Directory& directory) {
  std::string text = directory.secret;
  for (const Listing& listing : directory.listings) text += '\n' + encode(listing);
  return text;
}

Listing decode_listing(const std::string& text) {
  Listing listing;
  std::istringstream stream(text);
  if (!(stream >> listing)) fail("job", "a rank's account of itself makes no sense");
  return listing;
}

Directory decode_directory(const std::string& text, int world_size) {
  Directory directory{"", std::vector<Listing>(world_size)};
  std::istringstream stream(text);
  stream >> directory.secret;
  for (Listing& listing : directory.listings) stream >> listing;
  if (!stream) fail("job", "rank 0's table of the ranks makes no sense");
  return directory;
}

}  // namespace tarry::backend
