' Each comment gives the branches of its method that are taken, and that there are.
Imports System
Imports System.Collections.Generic
Imports System.Linq
Imports System.Threading.Tasks

Module Ledger
    Function Plain(x As Integer) As Integer ' branches 1/2
        If x > 0 Then
            Return 1
        End If
        Return 2
    End Function

    Function Both(x As Integer, y As Integer) As Integer ' branches 2/4
        If x > 0 AndAlso y > 0 Then
            Console.Write("")
        End If
        Return 2
    End Function

    Function Choose(x As Integer) As String ' branches 1/2
        Return If(x > 0, "a", "b")
    End Function

    Function Cases(x As Integer) As Integer ' branches 1/3
        Select Case x
            Case 1
                Return 10
            Case 2, 3
                Return 20
            Case Else
                Return 30
        End Select
    End Function

    Function Words(x As String) As Integer ' branches 1/3
        Select Case x
            Case "a"
                Return 10
            Case "b"
                Return 20
            Case Else
                Return 30
        End Select
    End Function

    Function Resuming(x As Integer) As Integer ' branches 0/0
        On Error Resume Next
        Resuming = 10 \ x
    End Function

    Sub Disposing() ' branches 0/0
        Using stream As New IO.MemoryStream()
            stream.WriteByte(1)
        End Using
    End Sub

    Sub Locking(gate As Object) ' branches 0/0
        SyncLock gate
            Console.Write("")
        End SyncLock
    End Sub

    Function Adding(items As IEnumerable(Of Integer)) As Integer ' branches 2/2
        Dim sum = 0
        For Each item In items
            sum += item
        Next
        Return sum
    End Function

    Function Counting(n As Integer) As Integer ' branches 2/2
        Dim sum = 0
        For i = 1 To n ' loop
            sum += i
        Next
        Return sum
    End Function

    Function LiftedInConditions(a As Integer?, b As Integer?, day As Date?) As Integer? ' branches 0/6
        If a > b Then Return a
        If day < Date.Now Then Return b
        Return If(Environment.TickCount > 0, a + 1, -b)
    End Function

    Function Lambda() As Integer ' branches 0/0
        Return {1, 2}.Sum(Function(x) x + 1)
    End Function

    Function Chain() As Integer
        Return Array.Empty(Of Integer)().
            Where(Function(x) x > 0). ' ran
            Select(
                Function(x) x + 1 ' never
            ).Count()
    End Function

    Async Function Waiting() As Task(Of Integer) ' branches 0/0
        Await Task.Yield()
        Return Await Task.FromResult(1)
    End Function

    Iterator Function Items() As IEnumerable(Of Integer) ' branches 0/0
        Yield 1
        Yield 2
    End Function

    Function Lifted(x As Integer?, y As Integer?) As Integer? ' branches 0/0
        Return x + y
    End Function

    Function Catching() As Integer ' branches 0/0
        Try
            Throw New InvalidOperationException()
        Catch e As InvalidOperationException
            Return 1
        End Try
    End Function

    <Diagnostics.CodeAnalysis.ExcludeFromCodeCoverage>
    Async Function Excluded() As Task(Of Integer)
        Await Task.Yield()
        Return {1, 2}.Sum(Function(x) x + 1)
    End Function

    Sub Main()
        Console.WriteLine(Plain(1) + Both(1, 1) + Choose(1).Length + Cases(1) + Words("a"))
        Disposing()
        Locking("")
        Console.WriteLine(Adding(Items()) + Counting(2) + Lambda() + Chain() + Waiting().Result)
        Console.WriteLine(Lifted(1, 2).Value + Catching() + Excluded().Result)
    End Sub
End Module
