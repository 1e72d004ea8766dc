/// It also stands in for `malloc`, in which tree-sitter would spend a fifth of its time.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    clickshift::cli::run()
}
