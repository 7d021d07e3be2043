//! The heap, the stack, and how much of them and of flash is used.
//!
//! The heap starts where the statics end, so a linker map counts neither it nor the stack.
//! There is one thread and no interrupt, so nothing here needs a lock.

use core::alloc::{GlobalAlloc, Layout};
use core::cell::{Cell, RefCell};
use core::ptr::{self, NonNull};
use linked_list_allocator::Heap;

const HEAP_B: usize = 64 * 1024;
const PAINT: u32 = 0xc5a3_5c3a;
/// In front of a block from `malloc`: its size, which `free` is not told.
const PREFIX_B: usize = 8;

unsafe extern "C" {
    static __vector_table: u8;
    static __public_key_start: u8;
    static __public_key_end: u8;
    static __sidata: u8;
    static _stack_start: u32;
}

struct WatchedHeap {
    heap: RefCell<Heap>,
    peak_b: Cell<usize>,
}

// SAFETY: there is one thread and no interrupt.
unsafe impl Sync for WatchedHeap {}

#[global_allocator]
static HEAP: WatchedHeap = WatchedHeap {
    heap: RefCell::new(Heap::empty()),
    peak_b: Cell::new(0),
};

// SAFETY: both methods hand over to a sound allocator.
unsafe impl GlobalAlloc for WatchedHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let mut heap = self.heap.borrow_mut();
        let block = heap.allocate_first_fit(layout);
        self.peak_b.update(|peak_b| peak_b.max(heap.used()));
        block.map_or(ptr::null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let mut heap = self.heap.borrow_mut();
        // SAFETY: the block came from `alloc` with this layout.
        unsafe { heap.deallocate(NonNull::new_unchecked(block), layout) };
    }
}

/// # Safety
/// Call it once, before the first allocation.
pub unsafe fn start_heap() {
    let start = cortex_m_rt::heap_start().cast();
    // SAFETY: nothing else uses the memory after the statics.
    unsafe { HEAP.heap.borrow_mut().init(start, HEAP_B) };
}

fn stack_floor() -> *mut u32 {
    cortex_m_rt::heap_start().wrapping_byte_add(HEAP_B)
}

/// Forgets the heap's peak, and paints the free stack.
#[inline(never)]
pub fn reset_peaks() {
    HEAP.peak_b.set(0);
    let (mut word, stack_pointer): (_, *mut u32);
    word = stack_floor();
    // SAFETY: all between the heap and the stack pointer is free.
    unsafe {
        core::arch::asm!("mov {}, sp", out(reg) stack_pointer);
        while word < stack_pointer {
            word.write_volatile(PAINT);
            word = word.add(1);
        }
    }
}

pub fn peak_heap_b() -> usize {
    HEAP.peak_b.get()
}

pub fn peak_stack_b() -> usize {
    let mut word = stack_floor();
    // SAFETY: the paint ends below the frame of this function.
    while unsafe { word.read_volatile() } == PAINT {
        word = word.wrapping_add(1);
    }
    assert!(word > stack_floor(), "the stack ran into the heap");
    &raw const _stack_start as usize - word as usize
}

/// Code and constants: the `text` of `arm-none-eabi-size`, plus any padding between sections.
pub fn text_b() -> usize {
    &raw const __sidata as usize - &raw const __vector_table as usize
}

pub fn public_key_code_b() -> usize {
    &raw const __public_key_end as usize - &raw const __public_key_start as usize
}

fn block_layout(size: usize) -> Layout {
    Layout::from_size_align(PREFIX_B + size, PREFIX_B).expect("PQClean asks for little")
}

#[unsafe(no_mangle)]
extern "C" fn malloc(size: usize) -> *mut u8 {
    // SAFETY: the layout is not empty, and leaves room for the prefix.
    unsafe {
        let block = HEAP.alloc(block_layout(size));
        assert!(!block.is_null(), "the heap is full");
        block.cast::<usize>().write(size);
        block.add(PREFIX_B)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn free(contents: *mut u8) {
    if !contents.is_null() {
        // SAFETY: `malloc` put the size in front of the contents.
        unsafe {
            let block = contents.sub(PREFIX_B);
            HEAP.dealloc(block, block_layout(block.cast::<usize>().read()));
        }
    }
}
