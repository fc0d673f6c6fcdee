/* What dlsym finds depends on its return address. So the hook only asks lookup_route which function
 * is to answer, and jumps to it. This file leaves out guest.h, which gives `dlsym` a version. */

#define ENTRY(instructions) \
    __asm__(".pushsection .text\n" \
            ".globl dlsym\n" \
            ".type dlsym, %function\n" \
            ".p2align 4\n" \
            "dlsym:\n" \
            ".cfi_startproc\n" instructions ".cfi_endproc\n" \
            ".size dlsym, . - dlsym\n" \
            ".popsection")

#if defined(__x86_64__)
ENTRY("endbr64\n"
      "mov (%rsp), %rdx\n"
      "sub $24, %rsp\n"
      ".cfi_adjust_cfa_offset 24\n"
      "mov %rdi, (%rsp)\n"
      "mov %rsi, 8(%rsp)\n"
      "call lookup_route\n"
      "mov (%rsp), %rdi\n"
      "mov 8(%rsp), %rsi\n"
      "add $24, %rsp\n"
      ".cfi_adjust_cfa_offset -24\n"
      "jmp *%rax\n");
#elif defined(__aarch64__)
ENTRY("hint 34\n" /* bti c */
      "stp x29, x30, [sp, -32]!\n"
      ".cfi_adjust_cfa_offset 32\n"
      ".cfi_rel_offset x30, 8\n"
      "stp x0, x1, [sp, 16]\n"
      "mov x2, x30\n"
      "bl lookup_route\n"
      "mov x16, x0\n"
      "ldp x0, x1, [sp, 16]\n"
      "ldp x29, x30, [sp], 32\n"
      ".cfi_adjust_cfa_offset -32\n"
      ".cfi_restore x30\n"
      "br x16\n");
#endif
