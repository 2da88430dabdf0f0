/* All in one RAM. The first page is for exception vectors; without them it stays empty, so that a
   null pointer faults. The host says where heap and stack go. */
ENTRY(_start)

PHDRS {
    vectors PT_LOAD;
    code PT_LOAD;
    data PT_LOAD;
}

SECTIONS {
    .vectors 0 : { KEEP(*(.vectors)) } :vectors
    .text 0x1000 : { *(.text .text.*) } :code
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }

    .init_array ALIGN(0x1000) : {
        __preinit_array_start = .;
        KEEP(*(.preinit_array))
        __preinit_array_end = .;
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*(.init_array))
        __init_array_end = .;
    } :data
    .fini_array : {
        __fini_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*)))
        KEEP(*(.fini_array))
        __fini_array_end = .;
    }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss ALIGN(8) : {
        __bss_start = .;
        *(.bss .bss.* .sbss .sbss.* COMMON)
        __bss_end = .;
    }

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame) }
}
