// The 21 settings of MSCCL++ 0.9, as that library could declare them.
#pragma once

#include <cvarkit.hpp>

namespace mscclpp::env {

using cvarkit::choices, cvarkit::List, cvarkit::Mask, cvarkit::Var, std::nullopt, std::optional;
using Path = optional<cvarkit::Path>;
using Text = optional<std::string>;

enum class Debug { Version, Warn, Info, Abort, Trace };
enum class LogLevel { Debug, Info, Warn, Error };
enum class IbvMode { Host, HostNoAtomic };
enum class Family { Inet, Inet6 };
enum LogSubsys { Env = 1, Gpu = 2, Net = 4, Conn = 8, Exec = 16, Nccl = 32, Algo = 64 };

inline Var<optional<Debug>> debug{"MSCCLPP_DEBUG", nullopt, "Level of the legacy logger.", choices("VERSION", "WARN", "INFO", "ABORT", "TRACE")};
inline Var<Mask> debugSubsys{"MSCCLPP_DEBUG_SUBSYS", "INIT", "What the legacy logger reports on.", choices("INIT", "COLL", "P2P", "SHM", "NET", "GRAPH", "TUNING", "ENV", "ALLOC", "CALL", "EXECUTOR", "NCCL")};
inline Var<Path> debugFile{"MSCCLPP_DEBUG_FILE", nullopt, "File of the legacy logger."};
inline Var<LogLevel> logLevel{"MSCCLPP_LOG_LEVEL", LogLevel::Error, "Least severity that is logged.", choices("DEBUG", "INFO", "WARN", "ERROR")};
inline Var<Mask> logSubsys{"MSCCLPP_LOG_SUBSYS", "ALL", "Parts that write to the log.", choices("ENV", "GPU", "NET", "CONN", "EXEC", "NCCL", "ALGO")};
inline Var<Path> logFile{"MSCCLPP_LOG_FILE", nullopt, "File that the log is added to."};
inline Var<Path> npkitDumpDir{"MSCCLPP_NPKIT_DUMP_DIR", nullopt, "Folder for NPKit's traces."};

inline Var<optional<List>> hcaDevices{"MSCCLPP_HCA_DEVICES", nullopt, "InfiniBand devices, in order."};
inline Var<Path> ibvSo{"MSCCLPP_IBV_SO", nullopt, "Verbs library to open."};
inline Var<IbvMode> ibvMode{"MSCCLPP_IBV_MODE", IbvMode::Host, "How InfiniBand connections signal.", choices("host", "host-no-atomic")};
inline Var<Text> hostid{"MSCCLPP_HOSTID", nullopt, "Ranks with the same text share a machine."};
inline Var<optional<Family>> socketFamily{"MSCCLPP_SOCKET_FAMILY", nullopt, "IP version of bootstrap sockets.", choices("AF_INET", "AF_INET6")};
inline Var<Text> socketIfname{"MSCCLPP_SOCKET_IFNAME", nullopt, "Interfaces for bootstrap sockets."};
inline Var<Text> commId{"MSCCLPP_COMM_ID", nullopt, "An address on the subnet to use.", cvarkit::deprecated("use MSCCLPP_SOCKET_IFNAME")};

inline Var<cvarkit::Path> cacheDir{"MSCCLPP_CACHE_DIR", "~/.cache/mscclpp", "Folder of compiled plans.", cvarkit::scope("readonly")};
inline Var<Path> ncclLibPath{"MSCCLPP_NCCL_LIB_PATH", nullopt, "The NCCL to fall back on."};
inline Var<Mask> forceNcclFallback{"MSCCLPP_FORCE_NCCL_FALLBACK_OPERATION", "NONE", "Operations that always go to NCCL.", choices("broadcast", "allreduce", "reducescatter", "allgather"), cvarkit::scope("all_eq")};
inline Var<bool> ncclSymmetricMemory{"MSCCLPP_NCCL_SYMMETRIC_MEMORY", false, "All ranks allocate alike."};
inline Var<bool> cudaIpcUseDefaultStream{"MSCCLPP_CUDAIPC_USE_DEFAULT_STREAM", false, "Copy on CUDA's default stream."};
inline Var<bool> forceDisableNvls{"MSCCLPP_FORCE_DISABLE_NVLS", false, "Do without NVLink SHARP."};
inline Var<bool> forceDisableGdr{"MSCCLPP_FORCE_DISABLE_GDR", false, "Do without GDRCopy."};

}  // namespace mscclpp::env

// In transport.cpp.
std::string connect(const cvarkit::Child &communicator);
