/* Arm MPS2 with the AN386 image, held to the sizes of a mid-range Cortex-M4. */
MEMORY
{
  FLASH : ORIGIN = 0x00000000, LENGTH = 1024K
  RAM   : ORIGIN = 0x20000000, LENGTH = 256K
}

/* The public-key algorithms stand together, so that the firmware can print their size. */
SECTIONS
{
  .text.public_key : ALIGN(8)
  {
    __public_key_start = .;
    *libpqclean-*.a:*(.text .text.* .rodata .rodata.*)
    *libalgorithms-*.rlib:*(.text .text.* .rodata .rodata.*)
    *25519_dalek-*.rlib:*(.text .text.* .rodata .rodata.*)
    *libp256-*.rlib:*(.text .text.* .rodata .rodata.*)
    *libcrypto_bigint-*.rlib:*(.text .text.* .rodata .rodata.*)
    *libecdsa-*.rlib:*(.text .text.* .rodata .rodata.*)
    *libprime*.rlib:*(.text .text.* .rodata .rodata.*)
    *libsec1-*.rlib:*(.text .text.* .rodata .rodata.*)
    *libwnaf-*.rlib:*(.text .text.* .rodata .rodata.*)
    . = ALIGN(8);
    __public_key_end = .;
  } > FLASH
} INSERT AFTER .vector_table;

_stext = __public_key_end;
