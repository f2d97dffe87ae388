// Tail calls of every shape. The argument is how often to go round a ring of them.
.assembly extern System.Runtime { .ver 8:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly extern System.Console { .ver 8:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly extern System.Threading.Thread { .ver 8:0:0:0 .publickeytoken = (B0 3F 5F 7F 11 D5 0A 3A) }
.assembly TailCalls { }

// Too large for registers, and with a reference for the collector to find.
.class sealed Big`1<T> extends [System.Runtime]System.ValueType
{
  .field public !T item
  .field public int64 a
  .field public int64 b
  .field public int64 sum

  .method public instance int64 Add(int64 n) { ldarg.0  ldfld int64 valuetype Big`1<!T>::sum  ldarg.1  add  ret }
}

.class Ring`1<T> extends [System.Runtime]System.Object
{
  .method public specialname rtspecialname instance void .ctor() { ret }

  // Its U is the callee's T, and the other way round.
  .method public virtual instance int64 Virtual<U>(int32 n, valuetype Big`1<!!U> big, !T mine)
  {
    ldarg.1  ldarg.2  ldarg.3  ldarg.0
    tail. call int64 class Ring`1<!!U>::Swapped<!T>(int32, valuetype Big`1<!0>, !!0, class Ring`1<!!0>)  ret
  }

  .method public static int64 Swapped<U>(int32 n, valuetype Big`1<!T> big, !!U other, class Ring`1<!!U> ring)
  {
    ldarga.s big  dup  ldfld int64 valuetype Big`1<!T>::sum  ldc.i8 3  add  stfld int64 valuetype Big`1<!T>::sum
    ldarg.3  ldarg.0  ldarg.1  ldarg.2
    tail. call instance int64 class Ring`1<!!U>::Direct<!T>(int32, valuetype Big`1<!!0>, !0)  ret
  }

  .method public instance int64 Direct<U>(int32 n, valuetype Big`1<!!U> big, !T mine)
  {
    ldarg.1  brtrue.s more  ldarga.s big  ldfld int64 valuetype Big`1<!!U>::sum  ret
    more: ldarg.0  ldarg.1  ldc.i4.1  sub  ldarg.2  ldarg.3
    tail. callvirt instance int64 class Ring`1<!T>::Virtual<!!U>(int32, valuetype Big`1<!!0>, !0)  ret
  }
}

.class abstract sealed Shapes extends [System.Runtime]System.Object
{
  .method public static int32 Indirect(int32 n, int32& count)
  {
    ldarg.0  brtrue.s more  ldarg.1  ldind.i4  ret
    more: ldarg.1  dup  ldind.i4  ldc.i4.2  add  stind.i4
    ldarg.0  ldc.i4.1  sub  ldarg.1  ldftn int32 Shapes::Indirect(int32, int32&)
    tail. calli int32(int32, int32&)  ret
  }

  .method public static string Constrained<T>(!!T& item)
  {
    ldarg.0  constrained. !!T tail. callvirt instance string [System.Runtime]System.Object::ToString()  ret
  }

  .method public static int64 OwnStruct(valuetype Big`1<string>& big)
  {
    ldarg.0  ldc.i8 5  tail. call instance int64 valuetype Big`1<string>::Add(int64)  ret
  }

  // These two calls look alike, though one takes a byref and the other an object.
  .method public static string ForeignStruct(int32& n)
  {
    ldarg.0  tail. call instance string [System.Runtime]System.Int32::ToString()  ret
  }

  .method public static string ForeignClass(string text)
  {
    ldarg.0  ldc.i4.2  tail. call instance string [System.Runtime]System.String::Substring(int32)  ret
  }

  .method static int32 Pair<T>(valuetype Big`1<!!T[0...,0...]> a, valuetype Big`1<!!T[]> b, class Ring`1<!!0[]> c, float32 d, int8 e)
  {
    ldarg.3  conv.i4  ldarg.s e  add  ret
  }

  // Its calls share locals, and a branch goes to the `ret` of one.
  .method public static int32 Several(int32 way)
  {
    .locals init (valuetype Big`1<int16[0...,0...]> a, valuetype Big`1<int16[]> b)
    ldarg.0  switch (one, two)  ldc.i4.7  br.s end
    one: ldloc.0  ldloc.1  ldnull  ldc.r8 2.5  ldc.i4.s -1
    tail. call int32 Shapes::Pair<int16>(valuetype Big`1<!!0[0...,0...]>, valuetype Big`1<!!0[]>, class Ring`1<!!0[]>, float32, int8)  ret
    two: ldc.i4.s 9  ldc.i4.4  tail. call int32 Shapes::Subtract(int32, int32)
    end: ret
  }

  .method static int32 Subtract(int32 a, int32 b) { ldarg.0  ldarg.1  sub  ret }

  .method public static void Throws(object item, int32 divisor)
  {
    .line 100,100 : 5,6 'TailCalls.il'
    ldc.i4.1  ldarg.1  div  ldc.i4.1  bne.un.s other
    .line 200,200 : 5,6
    ldarg.0  tail. call void Shapes::Fails(object)  ret
    .line 300,300 : 5,6
    other: ret
  }

  // The JIT keeps the frame of a synchronized method, so its tail calls are in stack traces.
  .method public static void Stays(int32 way) synchronized
  {
    .line 400,400 : 5,6
    ldarg.0  switch (one, two)  ret
    .line 500,500 : 5,6
    one: ldnull  tail. call void Shapes::Fails(object)  ret
    .line 600,600 : 5,6
    two: ldnull  tail. call void Shapes::Fails(object)  ret
    .line 700,700 : 5,6
    ret
  }

  .method static void Fails(object item) noinlining { .line 800,800 : 5,6  ldarg.0  throw }

  .method public static void Afterwards() { ret }
}

.class abstract sealed Untraced extends [System.Runtime]System.Object
{
  .method static void Deep(int32 n) noinlining nooptimization
  {
    ldarg.0  brtrue.s more  call void Shapes::Afterwards()  ret
    more: ldarg.0  ldc.i4.1  sub  call void Untraced::Deep(int32)  ret
  }

  .method public static void Catch(int32 way) noinlining
  {
    .try {
      ldarg.0  ldc.i4.2  bge.s stays
      ldnull  ldarg.0  call void Shapes::Throws(object, int32)  leave.s done
      stays: ldarg.0  ldc.i4.2  sub  call void Shapes::Stays(int32)  leave.s done
    } catch [System.Runtime]System.Exception {
      callvirt instance string [System.Runtime]System.Exception::get_StackTrace()
      call void [System.Console]System.Console::WriteLine(string)  leave.s done
    }
    done: ldc.i4.s 50  call void [System.Threading.Thread]System.Threading.Thread::Sleep(int32)
    ldc.i4.s 20  call void Untraced::Deep(int32)  ret
  }
}

.class abstract sealed Program extends [System.Runtime]System.Object
{
  .method static void Show(int32 n) { ldarg.0  call void [System.Console]System.Console::WriteLine(int32)  ret }
  .method static void Say(string text) { ldarg.0  call void [System.Console]System.Console::WriteLine(string)  ret }

  .method static void Main(string[] arguments)
  {
    .entrypoint
    .locals init (int32 rounds, int32 count, valuetype Big`1<string> texts, valuetype Big`1<float64> numbers, string text)
    ldarg.0  ldc.i4.0  ldelem.ref  call int32 [System.Runtime]System.Int32::Parse(string)  stloc.0
    newobj instance void class Ring`1<float64>::.ctor()  ldloc.0  ldloc.2  ldc.r8 1.5
    call instance int64 class Ring`1<float64>::Direct<string>(int32, valuetype Big`1<!!0>, !0)  conv.i4  call void Program::Show(int32)
    newobj instance void class Ring`1<string>::.ctor()  ldloc.0  ldloc.3  ldstr "mine"
    call instance int64 class Ring`1<string>::Direct<float64>(int32, valuetype Big`1<!!0>, !0)  conv.i4  call void Program::Show(int32)
    ldloc.0  ldloca.s count  call int32 Shapes::Indirect(int32, int32&)  call void Program::Show(int32)
    ldloca.s count  call string Shapes::Constrained<int32>(!!0&)  call void Program::Say(string)
    ldloca.s count  call string Shapes::ForeignStruct(int32&)  call void Program::Say(string)
    ldstr "a text"  call string Shapes::ForeignClass(string)  stloc.s text
    ldloca.s text  call string Shapes::Constrained<string>(!!0&)  call void Program::Say(string)
    ldloca.s texts  call int64 Shapes::OwnStruct(valuetype Big`1<string>&)  conv.i4  call void Program::Show(int32)
    ldc.i4.0  call int32 Shapes::Several(int32)  call void Program::Show(int32)
    ldc.i4.1  call int32 Shapes::Several(int32)  call void Program::Show(int32)
    ldc.i4.2  call int32 Shapes::Several(int32)  call void Program::Show(int32)
    ldc.i4.0  call void Untraced::Catch(int32)  ldc.i4.1  call void Untraced::Catch(int32)
    ldc.i4.2  call void Untraced::Catch(int32)  ldc.i4.3  call void Untraced::Catch(int32)
    ret
  }
}
