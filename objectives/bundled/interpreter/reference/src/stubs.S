// Shared slow paths. Operands come in rdi and rsi, as for C.
.intel_syntax noprefix
.macro def n
.globl \n
.p2align 4
\n:
.endm
// Loads a float or a small integer into an xmm register, or jumps to `slow`.
.macro num r,x,slow,int,back
 lea ecx,[\r+1]; mov rax,\r; test cl,3; jne \int
 ror rax,4; sub rax,[fbias]; movq \x,rax
\back:
.endm
.macro fromint x,slow,int,back,exact=0
\int: test al,1; jne \slow
.if \exact
 movsxd rcx,eax; cmp rcx,rax; jne \slow
.endif
 sar rax,1; pxor \x,\x; cvtsi2sd \x,rax; jmp \back
.endm
.macro arith n,ins,slow,zero=0
def \n
 num rdi,xmm0,\slow,1f,2
 num rsi,xmm1,\slow,3f,4
.if \zero
 movq rax,xmm1; add rax,rax; je \slow
.endif
 \ins xmm0,xmm1
 movq rax,xmm0; add rax,[fbias]; rol rax,4; lea ecx,[rax+1]; test cl,3; jne mkf
 ret
1: test sil,1; je \slow
 fromint xmm0,\slow,5,2b
 fromint xmm1,\slow,3,4b
.endm
.text
arith s_add,addsd,op_add
arith s_sub,subsd,op_sub
arith s_mul,mulsd,op_mul
arith s_div,divsd,op_div,1
def s_cmp
 num rdi,xmm0,op_cmp,1f,2
 num rsi,xmm1,op_cmp,3f,4
 xor eax,eax; xor ecx,ecx; ucomisd xmm0,xmm1; jp op_cmp; seta al; setb cl; sub rax,rcx; ret
 fromint xmm0,op_cmp,1,2b,1
 fromint xmm1,op_cmp,3,4b,1
def s_get
 lea eax,[rdi-9]; test al,15; jne getitem
 mov rcx,rsi; ror rcx,1; mov eax,[rdi-9]; cmp rcx,rax; jae getitem
 mov rax,[rdi-1]; movzx eax,byte ptr [rax+rcx]; shl eax,5; add eax,offset chars+9; ret
// Calls: rax is the callee, ecx the count, rdi `this`, and the arguments are in rsi, rdx, r8 to r11, then xargs.
def inline8
 jmp typeerr
def inline4
 jmp typeerr
def inline2
 jmp typeerr
def notfn
 jmp typeerr
def boundfn
 mov rdi,[rax+11]; mov rax,[rax+3]; jmp [rax-5]
def construct
 push rbx; push rbp; mov rbp,[rax+3]; mov rbx,[rbp+8]; add ebx,15; and ebx,-16
 mov rdi,[bump+rbx]; lea rax,[rdi+rbx]; cmp rax,[bump+rbx+8]; ja 3f
 mov [bump+rbx],rax
1: mov [rdi],rbp; sub ebx,16; je 5f
 movups xmm0,[absent]
2: movups [rdi+rbx],xmm0; sub ebx,16; jne 2b
5: add rdi,5; mov rbx,rdi; mov rax,[rbp+16]; test rax,rax; je 4f
 call [rax-5]; cmp rax,13; cmovne rax,rbx; pop rbp; pop rbx; ret
4: mov rax,rbx; pop rbp; pop rbx; test ecx,ecx; jne argserr; ret
3: mov eax,ebx; shr eax,4; call s_refill; mov rdi,rax; jmp 1b
def s_refill
 push rdi; push rsi; push rdx; push rcx; mov edi,eax; call refill
 pop rcx; pop rdx; pop rsi; pop rdi; ret
def s_box
 push rax; push rdi; push rsi; push rdx; push rcx; call mkf; mov [boxed],rax
 pop rcx; pop rdx; pop rsi; pop rdi; pop rax; ret
def s_probe
 push rdi; push rsi; push rdx; mov rdx,rax; push r8; push r9; push r10; push r11; call probe; pop r11; pop r10; pop r9; pop r8; pop rdx; pop rsi; pop rdi; ret
def s_bail
 push rdi; push rsi; mov rdi,rax; push r8; push r9; push r10; push r11; call recompile; pop r11; pop r10; pop r9; pop r8; pop rsi; pop rdi; jmp rax
def populate
 push r11; mov eax,28; mov edx,23; syscall; pop r11; ret
def sys
 mov rax,rdi; mov rdi,rsi; mov rsi,rdx; mov rdx,rcx; mov r10,r8; mov r8,r9; xor r9d,r9d; syscall; ret
def _start
 mov rdi,rsp; call start
absent: .quad 29,29
.section .note.GNU-stack,"",@progbits
