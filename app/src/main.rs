fn main() -> std::process::ExitCode {
    framelight::cli::run()
}
