using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Tickwire
{
    /// <summary>Why a call did nothing. docs/c.md describes each.</summary>
    public enum Status
    {
        Ok, Argument, Handle, Busy, Panic, Unreadable, Invalid, Options, Host, NotFound, Value, Save,
    }

    /// <summary>What to do about a handler that was waiting in a save, if its code has changed.</summary>
    public enum IfChanged { Refuse, Drop }

    /// <summary>What an event is.</summary>
    public enum EventKind { Other, Fire, Emit, Set, State, Spawn, Remove, Print, Host, Fault }

    /// <summary>A wrong call, which has changed nothing.</summary>
    public sealed class TickwireException : Exception
    {
        internal TickwireException(Status status, string message, Diagnostic[] diagnostics) : base(message)
        {
            Status = status;
            Diagnostics = diagnostics;
        }

        public Status Status { get; }

        /// <summary>The level's errors, if it has any.</summary>
        public IReadOnlyList<Diagnostic> Diagnostics { get; }
    }

    /// <summary>A point or a direction.</summary>
    [StructLayout(LayoutKind.Sequential)]
    public struct Vec3
    {
        public Vec3(double x, double y, double z)
        {
            X = x;
            Y = y;
            Z = z;
        }

        public double X { get; }

        public double Y { get; }

        public double Z { get; }

        public override string ToString() => FormattableString.Invariant($"({X:R}, {Y:R}, {Z:R})");
    }

    /// <summary>One entity, by its id, so it outlasts a save.</summary>
    public struct EntityRef : IEquatable<EntityRef>
    {
        private readonly string label;

        internal EntityRef(uint id, string label)
        {
            Id = id;
            this.label = label;
        }

        public uint Id { get; }

        /// <summary>Its name, or `classname#id` if it has none.</summary>
        public string Label => label ?? "world";

        public static bool operator ==(EntityRef a, EntityRef b) => a.Id == b.Id;

        public static bool operator !=(EntityRef a, EntityRef b) => a.Id != b.Id;

        public bool Equals(EntityRef other) => Id == other.Id;

        public override bool Equals(object obj) => obj is EntityRef && Equals((EntityRef)obj);

        public override int GetHashCode() => (int)Id;

        public override string ToString() => Label;
    }

    /// <summary>A place in a level's source.</summary>
    public sealed class Location
    {
        private readonly Value fields;

        private Location(Value fields) { this.fields = fields; }

        public string File => (string)fields["file"];

        public int Line => (int)(long)fields["line"];

        public int Column => (int)(long)fields["column"];

        public override string ToString() => $"{File}:{Line}:{Column}";

        internal static Location Of(Value fields) => fields.IsNone ? null : new Location(fields);
    }

    /// <summary>An error or a warning about a level's source.</summary>
    public sealed class Diagnostic
    {
        private readonly Value fields;

        private Diagnostic(Value fields) { this.fields = fields; }

        public bool IsError => (string)fields["severity"] == "error";

        public string Code => (string)fields["code"];

        public string Message => (string)fields["message"];

        /// <summary>What might put it right, or null.</summary>
        public string Hint => (string)fields["hint"];

        public Location Location => Location.Of(fields["location"]);

        public override string ToString() => (string)fields["text"];

        internal static Diagnostic[] All(Value list) => list.ToArray(fields => new Diagnostic(fields));
    }

    /// <summary>Something that has happened in a level. It prints as a trace words it.</summary>
    public sealed class LevelEvent
    {
        private static readonly string[] Kinds =
            { "other", "fire", "emit", "set", "state", "spawn", "remove", "print", "host", "fault" };

        private readonly Value fields;

        internal LevelEvent(Value fields)
        {
            this.fields = fields;
            Kind = (EventKind)Math.Max(0, Array.IndexOf(Kinds, (string)fields["kind"]));
        }

        public EventKind Kind { get; }

        public long Tick => (long)fields["tick"];

        public int Depth => (int)(long)fields["depth"];

        /// <summary>The code that did it, or null.</summary>
        public Location Location => Location.Of(fields["location"]);

        /// <summary>One of the fields that docs/c.md lists for its kind, such as "entity".</summary>
        public Value this[string field] => fields[field];

        public override string ToString() => (string)fields["text"];
    }
}
