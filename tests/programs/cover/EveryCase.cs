// The part of EveryPath that has unions and closed hierarchies.
using System;
using System.Runtime.CompilerServices;

record Cat(int Lives);

record Dog(bool IsGood);

union Pet(Cat, Dog, int)
{
    public bool IsCat => this is Cat;
}

union Either<T>(T, Exception);

// A union that is a class, and whose cases are read without boxing.
[Union]
class Reading
{
    readonly int number;
    readonly string text;

    public Reading(int value) => number = value;

    public Reading(string value) => text = value;

    public object Value => text ?? (object)number;

    public bool HasValue => true;

    public bool TryGetValue(out int value) => (value = number) != 0;

    public bool TryGetValue(out string value) => (value = text) != null;
}

closed record Door;

record Shut : Door;

record Ajar(int Angle) : Door;

static partial class EveryPath
{
    static int Unions(Pet pet) => pet switch
    {
        Cat { Lives: > 1 } => 1,
        Cat => 2,
        Dog(var isGood) when isGood => 3,
        Dog => 4,
        int number => number,
    };

    static void UnionSections(Pet pet, Pet? maybe)
    {
        switch (pet)
        {
            case Cat cat: Use(cat); break;
            case Dog or int: Use(1); break;
        }
        if (pet is Cat { Lives: 9 } or 1)
            Use(pet.IsCat);
        if (maybe is Dog dog && dog.IsGood)
            Use(2);
        Use(maybe switch { Cat => 1, Dog or int => 2, null => 3 });
    }

    static int GenericUnions<T>(Either<T> either) => either switch { Exception => 1, T => 2 };

    static int ClassUnions(Reading reading)
    {
        if (reading is string { Length: 1 })
            Use(reading.Value);
        return reading switch { int number => number, string => 2, null => 3 };
    }

    static int Closed(Door door) => door switch
    {
        Shut => 0,
        Ajar { Angle: > 45 } => 1,
        Ajar(var angle) => angle,
    };

    static void ClosedSections(Door door)
    {
        switch (door)
        {
            case Shut: Use(1); break;
            case Ajar: Use(2); break;
        }
    }

    static void TakeEveryCase()
    {
        foreach (Pet pet in new Pet[] { new Cat(9), new Cat(1), new Dog(true), new Dog(false), 1 })
        {
            Unions(pet);
            UnionSections(pet, pet);
            UnionSections(default, null);
        }
        Use(GenericUnions<int>(1) + GenericUnions<int>(new Exception()));
        foreach (Reading reading in new Reading[] { 1, "a", "bb", null })
            Use(ClassUnions(reading) + $"{reading?.Value}{reading?.HasValue}");
        foreach (Door door in new Door[] { new Shut(), new Ajar(1), new Ajar(90) })
        {
            Closed(door);
            ClosedSections(door is Ajar(1) ? null : door);
        }
    }
}
