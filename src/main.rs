/// It also stands in for `malloc`, in which tree-sitter would spend a fifth of its time.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // libgit2 keeps no tree over 4 kB, and would parse a large folder's again for each file in it.
    // SAFETY: no other thread runs yet.
    unsafe { git2::opts::set_cache_object_limit(git2::ObjectType::Tree, 16 << 20) }.expect("a tree can be cached");
    clickshift::cli::run()
}
