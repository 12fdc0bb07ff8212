/// Probing and publishing often free memory on a different thread from the one that allocated it. The system's
/// allocator is slow at that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    sealgrade::main()
}
