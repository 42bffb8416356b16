fn main() -> std::process::ExitCode {
    canvasd::main()
}
