// The library reads its settings wherever it needs them.
#include <iostream>

#include "env.hpp"

using namespace mscclpp;

std::string connect(const cvarkit::Child &communicator) {
    if (env::logLevel.get() <= env::LogLevel::Info && (env::logSubsys.get() & env::Conn))
        std::cerr << "connecting over " << env::socketIfname.get().value_or("any interface") << '\n';
    return env::forceDisableNvls.in(communicator).get() ? "ring" : "nvls";
}
