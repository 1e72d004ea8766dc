fn main() -> std::process::ExitCode {
    clickshift::cli::run()
}
