//! The `cowitness` command.

/// A backtest frees bodies of megabytes between small results that stay. glibc's allocator reuses the
/// gaps so poorly that memory would grow with every auction.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cowitness::cowitness()
}
