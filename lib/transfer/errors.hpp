#pragma once

#include "lib/base/error.hpp"

namespace artel {

/// A write met a full disk or quota. No partial file is left.
class DiskFull : public Error {
 public:
  using Error::Error;
};

/// The store does not have the file that was asked for.
class BlobMissing : public Error {
 public:
  using Error::Error;
};

/// It had, but the bytes did not match their digest, so the file has now been removed.
class BlobDamaged : public BlobMissing {
 public:
  using BlobMissing::BlobMissing;
};

}  // namespace artel
