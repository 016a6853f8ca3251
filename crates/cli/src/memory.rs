//! The allocator: mimalloc, with a message in place of an abort when memory runs out.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;

use mimalloc::MiMalloc;

use crate::Exit;

#[global_allocator]
static ALLOCATOR: Polite = Polite;

struct Polite;

// SAFETY: each call goes to mimalloc as it is, and its result is returned as it is or not at all.
unsafe impl GlobalAlloc for Polite {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { MiMalloc.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(block, layout) }
    }
}

#[inline]
fn granted(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        // Standard error is unbuffered, so this allocates nothing.
        let _ =
            std::io::stderr().write_all(b"error: the problem needs more memory than there is\n");
        std::process::exit(Exit::BadInput as i32);
    }
    block
}
