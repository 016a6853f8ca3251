//! The allocator, with a message in place of an abort when memory runs out.
//!
//! Large arrays come from mimalloc, which puts them on huge pages. Small blocks come from the
//! system: clearing one huge page can take longer than the whole solve of a small problem.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;

use mimalloc::MiMalloc;

use crate::Exit;

/// A quarter of a huge page.
const LARGE: usize = 512 << 10;

#[global_allocator]
static ALLOCATOR: BySize = BySize;

struct BySize;

/// A run is short, and memory that goes back to the system must be cleared when it is next used.
pub fn keep_freed_pages() {
    // SAFETY: options may be set at any time, and no other thread has started yet.
    unsafe { mimalloc::sys::mi_option_set(mimalloc::sys::mi_option_purge_delay, -1) }
}

#[inline]
fn owner(size: usize) -> &'static dyn GlobalAlloc {
    if size < LARGE { &System } else { &MiMalloc }
}

// SAFETY: a block's size decides its allocator, and callers always pass the size that it has.
unsafe impl GlobalAlloc for BySize {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { owner(layout.size()).alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { owner(layout.size()).alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if (layout.size() < LARGE) == (size < LARGE) {
            return granted(unsafe { owner(size).realloc(block, layout, size) });
        }
        // SAFETY: the caller vouches for the new size, and a fresh block cannot overlap the old.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            moved.copy_from_nonoverlapping(block, size.min(layout.size()));
            self.dealloc(block, layout);
            moved
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { owner(layout.size()).dealloc(block, layout) }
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
