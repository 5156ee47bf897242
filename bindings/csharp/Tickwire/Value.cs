using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickwire
{
    /// <summary>The kinds of Wire value.</summary>
    public enum ValueKind
    {
        None, Bool, Int, Float, Vec3, Text, Time, Enum, Bits, Target, Entity, Flag, Sphere, Box, Struct, List, Map,
    }

    /// <summary>Any Wire value. The default is none. A cast to another kind throws.</summary>
    public struct Value
    {
        private static readonly Value[] NoItems = Array.Empty<Value>();

        private readonly long integer;
        private readonly Vec3 vector;
        private readonly byte[] text;
        private readonly Value[] items;

        private Value(ValueKind kind, long integer = 0, Vec3 vector = default(Vec3), byte[] text = null, Value[] items = null)
        {
            Kind = kind;
            this.integer = integer;
            this.vector = vector;
            this.text = text;
            this.items = items;
        }

        internal Value(NativeValue native)
            : this(native.Kind, native.Integer, native.Vector, null, ReadAll(native.Items, native.Count))
        {
            text = native.Length == UIntPtr.Zero ? null : Native.Bytes(native.Text, (int)native.Length);
        }

        public ValueKind Kind { get; }

        public bool IsNone => Kind == ValueKind.None;

        /// <summary>Those of a list, or a box's corners. In a map or a struct, keys and values take turns.</summary>
        public IReadOnlyList<Value> Items => items ?? NoItems;

        /// <summary>A field of a struct, or the value of a map's text key, or else none.</summary>
        public Value this[string name]
        {
            get
            {
                for (int i = 0; (Kind == ValueKind.Struct || Kind == ValueKind.Map) && i < Items.Count; i += 2)
                {
                    if (items[i].Kind == ValueKind.Text && items[i].Name == name)
                    {
                        return items[i + 1];
                    }
                }
                return default(Value);
            }
        }

        private string Name => text == null ? "" : Encoding.UTF8.GetString(text);

        public static Value List(params Value[] items) => new Value(ValueKind.List, items: (Value[])items.Clone());

        /// <summary>From each key and then its value.</summary>
        public static Value Map(params Value[] pairs) => new Value(ValueKind.Map, items: (Value[])pairs.Clone());

        /// <summary>From each field's name and then its value, in the order declared.</summary>
        public static Value Struct(string name, params Value[] fields) =>
            new Value(ValueKind.Struct, text: Encoding.UTF8.GetBytes(name), items: (Value[])fields.Clone());

        public static Value Sphere(double radius) => new Value(ValueKind.Sphere, vector: new Vec3(radius, 0, 0));

        public static Value Box(Vec3 mins, Vec3 maxs) => new Value(ValueKind.Box, items: new Value[] { mins, maxs });

        /// <summary>A reference to the bool flag of this name.</summary>
        public static Value Flag(string name) => new Value(ValueKind.Flag, text: Encoding.UTF8.GetBytes(name));

        public static implicit operator Value(bool value) => new Value(ValueKind.Bool, value ? 1 : 0);

        public static implicit operator Value(long value) => new Value(ValueKind.Int, value);

        public static implicit operator Value(double value) => new Value(ValueKind.Float, vector: new Vec3(value, 0, 0));

        public static implicit operator Value(Vec3 value) => new Value(ValueKind.Vec3, vector: value);

        public static implicit operator Value(string value) => value == null ? null : Encoding.UTF8.GetBytes(value);

        public static implicit operator Value(byte[] value) =>
            value == null ? default(Value) : new Value(ValueKind.Text, text: (byte[])value.Clone());

        public static implicit operator Value(EntityRef value) =>
            new Value(ValueKind.Entity, value.Id, text: Encoding.UTF8.GetBytes(value.Label));

        public static explicit operator bool(Value value) => value.As(ValueKind.Bool).integer != 0;

        /// <summary>An int, a time's ticks, or the number of an enum or of bits.</summary>
        public static explicit operator long(Value value) =>
            value.As(ValueKind.Int, ValueKind.Time, ValueKind.Enum, ValueKind.Bits).integer;

        /// <summary>A float, an int, or a sphere's radius.</summary>
        public static explicit operator double(Value value) =>
            value.Kind == ValueKind.Int ? value.integer : value.As(ValueKind.Float, ValueKind.Sphere).vector.X;

        /// <summary>Without this, C# would cast to a float by way of a long.</summary>
        public static explicit operator float(Value value) => (float)(double)value;

        public static explicit operator Vec3(Value value) => value.As(ValueKind.Vec3).vector;

        /// <summary>Text, or the name of a target, an enum's value or a flag. None gives null.</summary>
        public static explicit operator string(Value value) =>
            value.IsNone ? null : value.As(ValueKind.Text, ValueKind.Target, ValueKind.Enum, ValueKind.Flag).Name;

        public static explicit operator byte[](Value value) =>
            (byte[])value.As(ValueKind.Text).text?.Clone() ?? Array.Empty<byte>();

        public static explicit operator EntityRef(Value value) =>
            new EntityRef((uint)value.As(ValueKind.Entity).integer, value.Name);

        public override string ToString()
        {
            switch (Kind)
            {
                case ValueKind.None: return "none";
                case ValueKind.Bool: return integer != 0 ? "true" : "false";
                case ValueKind.Int: return FormattableString.Invariant($"{integer}");
                case ValueKind.Time: return FormattableString.Invariant($"{integer}t");
                case ValueKind.Float: return FormattableString.Invariant($"{vector.X:R}");
                case ValueKind.Sphere: return FormattableString.Invariant($"sphere({vector.X:R})");
                case ValueKind.Vec3: return vector.ToString();
                default: return Kind < ValueKind.Box ? Name : $"{Name}[{string.Join(", ", Items)}]";
            }
        }

        internal static Value[] ReadAll(IntPtr start, UIntPtr count)
        {
            Value[] all = count == UIntPtr.Zero ? NoItems : new Value[(int)count];
            for (int i = 0; i < all.Length; i++)
            {
                all[i] = new Value(Marshal.PtrToStructure<NativeValue>(start + (i * Scratch.ValueSize)));
            }
            return all;
        }

        internal T[] ToArray<T>(Converter<Value, T> convert) => Array.ConvertAll(items ?? NoItems, convert);

        /// <summary>Null for `memory` does only if <see cref="NeedsMemory"/> is false.</summary>
        internal NativeValue Encode(Scratch memory) => new NativeValue
        {
            Kind = Kind,
            Integer = integer,
            Vector = vector,
            Text = text == null ? IntPtr.Zero : memory.Pin(text),
            Length = Native.Length(text),
            Items = Items.Count == 0 ? IntPtr.Zero : memory.Pin(memory.Encode(items)),
            Count = Native.Length(items),
        };

        internal bool NeedsMemory => text != null || Items.Count > 0;

        private Value As(ValueKind a, ValueKind? b = null, ValueKind? c = null, ValueKind? d = null) =>
            Kind == a || Kind == b || Kind == c || Kind == d
                ? this
                : throw new InvalidCastException($"{this} is of the kind {Kind}, not {a}");
    }

    /// <summary>Keeps the text and the items of encoded values in place.</summary>
    internal sealed class Scratch : IDisposable
    {
        internal static readonly int ValueSize = Marshal.SizeOf<NativeValue>();

        private readonly List<GCHandle> pinned = new List<GCHandle>();

        public void Dispose() => pinned.ForEach(handle => handle.Free());

        internal NativeValue Encode(Value value) => value.Encode(this);

        internal NativeValue[] Encode(Value[] values) => Array.ConvertAll(values, value => value.Encode(this));

        internal IntPtr Pin(Array array)
        {
            var handle = GCHandle.Alloc(array, GCHandleType.Pinned);
            pinned.Add(handle);
            return handle.AddrOfPinnedObject();
        }
    }
}
