using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickwire
{
    [StructLayout(LayoutKind.Sequential)]
    internal struct NativeValue
    {
        internal ValueKind Kind;
        internal long Integer;
        internal Vec3 Vector;
        internal IntPtr Text;
        internal UIntPtr Length;
        internal IntPtr Items;
        internal UIntPtr Count;
        internal ulong Owner;
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    internal delegate void TickwireFunction(IntPtr data, ulong call, IntPtr args, UIntPtr count);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    internal delegate void TickwireListener(IntPtr data, IntPtr happened);

    internal static partial class Native
    {
#if UNITY_IOS && !UNITY_EDITOR
        private const string Library = "__Internal";
#else
        private const string Library = "tickwire_c";
#endif

        /// <summary>What a listener has thrown. It must not unwind through the library.</summary>
        [ThreadStatic]
        private static ExceptionDispatchInfo postponed;

        internal static ExceptionDispatchInfo SwapPostponed(ExceptionDispatchInfo next)
        {
            ExceptionDispatchInfo last = postponed;
            postponed = next;
            return last;
        }

        internal static void Check(Status status)
        {
            if (status != Status.Ok)
            {
                IntPtr start = tickwire_error();
                int length = 0;
                while (Marshal.ReadByte(start, length) != 0)
                {
                    length++;
                }
                string message = Encoding.UTF8.GetString(Bytes(start, length));
                tickwire_error_diagnostics(out NativeValue diagnostics);
                var failure = new TickwireException(status, message, Diagnostic.All(Take(diagnostics)));
                SwapPostponed(null)?.Throw();
                throw failure;
            }
            SwapPostponed(null)?.Throw();
        }

        /// <summary>Copies a value that the library has given, and frees it.</summary>
        internal static Value Take(NativeValue given)
        {
            var value = new Value(given);
            if (given.Owner != 0)
            {
                tickwire_value_free(ref given);
            }
            return value;
        }

        internal static byte[] Bytes(IntPtr start, int length)
        {
            byte[] bytes = new byte[length];
            Marshal.Copy(start, bytes, 0, length);
            return bytes;
        }

        internal static UIntPtr Length(Array array) => (UIntPtr)(array?.Length ?? 0);

        internal static byte[] Utf8(string text)
        {
            if (text == null || text.Contains("\0"))
            {
                throw new TickwireException(Status.Argument, "a string is null, or holds a zero", Array.Empty<Diagnostic>());
            }
            return Encoding.UTF8.GetBytes(text + "\0");
        }
    }
}
