// IL that C# does not emit. Each `.line` is the number of a line in this file.
.assembly extern System.Runtime { .ver 8:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly extern System.Console { .ver 8:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly Unusual { }

.class abstract sealed Unusual extends [System.Runtime]System.Object
{
  .field static int32 faults


  // These two would overflow the stack if they lost their tail calls.
  .method static int32 Even(int32 n)
  {
    .line 15,15 : 5,6 'Unusual.il'
    ldarg.0  brtrue.s more  ldc.i4.1  ret
    .line 17,17 : 5,6
    more: ldarg.0  ldc.i4.1  sub  tail. call int32 Unusual::Odd(int32)
    .line 19,19 : 5,6
    ret
  }

  .method static int32 Odd(int32 n)
  {
    .line 25,25 : 5,6
    ldarg.0  brtrue.s more  ldc.i4.0  ret
    more: ldarg.0  ldc.i4.1  sub  tail. call int32 Unusual::Even(int32)  ret
  }

  .method static int32 Jumper(int32 n)
  {
    .line 32,32 : 5,6
    jmp int32 Unusual::Even(int32)
  }

  .method static int32 DivideThenTail(int32 n)
  {
    .line 38,38 : 5,6
    ldc.i4.4  ldarg.0  div  tail. call int32 Unusual::Even(int32)  ret
  }

  .method static void Afterwards() { .line 41,41 : 5,6  ret }

  // It starts with a try block, and has a fault handler and a filter.
  .method static void Guarded()
  {
    .try {
      .try {
        .line 49,49 : 5,6
        ldc.i4.0  call int32 Unusual::DivideThenTail(int32)  pop  leave.s done
      } fault {
        .line 52,52 : 5,6
        volatile. ldsfld int32 Unusual::faults  ldc.i4.1  add  stsfld int32 Unusual::faults  endfault
      }
    } filter {
      .line 56,56 : 5,6
      pop  ldc.i4.1  endfilter
    } {
      .line 59,59 : 5,6
      pop  call void Unusual::Afterwards()  leave.s done
    }
    .line 62,62 : 5,6
    done: ret
  }

  // Its first instruction heads a loop, and its branches carry a value on the stack.
  .method static int32 Carry(int32 n)
  {
    .line 69,69 : 5,6
    top: ldarg.0  ldc.i4.1  sub  dup  starg.s n  ldc.i4.2  bgt.s top
    .line 71,71 : 5,6
    ldc.i4.s 40  ldarg.0  switch (end, end, two, end)  br.s end
    two: ldarga.s n  unaligned. 1 volatile. ldind.i4  add
    end: ret
  }

  // Its evaluation stack has no room for a probe.
  .method static int32 Full()
  {
    .maxstack 65535
    .line 81,81 : 5,6
    ldc.i4.7  ret
  }

  .method static void Show(int32 n) { .line 84,84 : 5,6  ldarg.0  call void [System.Console]System.Console::WriteLine(int32)  ret }

  .method static void Main()
  {
    .entrypoint
    .line 90,90 : 5,6
    ldc.i4 3000001  call int32 Unusual::Even(int32)  call void Unusual::Show(int32)
    ldc.i4.2  call int32 Unusual::Jumper(int32)  call void Unusual::Show(int32)
    call void Unusual::Guarded()  call void Unusual::Guarded()  ldsfld int32 Unusual::faults  call void Unusual::Show(int32)
    ldc.i4.s 9  call int32 Unusual::Carry(int32)  call void Unusual::Show(int32)
    call int32 Unusual::Full()  call void Unusual::Show(int32)
    ret
  }
}
