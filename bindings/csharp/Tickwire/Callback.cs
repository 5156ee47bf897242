using System;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;

namespace Tickwire
{
    /// <summary>Ahead-of-time compilers know this attribute by its name alone.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) { Type = type; }

        public Type Type { get; }
    }

    /// <summary>
    /// A delegate that the library can call for as long as this object is reachable. The library is
    /// given only static methods, whose delegates are never collected, and a weak handle to this.
    /// </summary>
    internal sealed class Callback
    {
        internal static readonly TickwireFunction Function = CallFunction;
        internal static readonly TickwireListener Listener = CallListener;

        private readonly Delegate target;

        internal Callback(Delegate target)
        {
            this.target = target;
            Data = GCHandle.ToIntPtr(GCHandle.Alloc(this, GCHandleType.Weak));
        }

        ~Callback() { GCHandle.FromIntPtr(Data).Free(); }

        internal IntPtr Data { get; }

        private static Delegate Target(IntPtr data) => ((Callback)GCHandle.FromIntPtr(data).Target).target;

        [MonoPInvokeCallback(typeof(TickwireFunction))]
        private static void CallFunction(IntPtr data, ulong call, IntPtr args, UIntPtr count)
        {
            // What was thrown earlier belongs to the outer call, and not to those that this one makes.
            ExceptionDispatchInfo earlier = Native.SwapPostponed(null);
            try
            {
                var function = (Func<HostCall, Value>)Target(data);
                Value result = function(new HostCall(call, Value.ReadAll(args, count)));
                using (var memory = new Scratch())
                {
                    NativeValue native = memory.Encode(result);
                    Native.Check(Native.tickwire_call_return(call, ref native));
                }
            }
            catch (Exception exception)
            {
                Native.tickwire_call_fail(call, Native.Utf8($"{exception.Message}".Replace('\0', ' ')));
            }
            Native.SwapPostponed(earlier);
        }

        [MonoPInvokeCallback(typeof(TickwireListener))]
        private static void CallListener(IntPtr data, IntPtr happened)
        {
            ExceptionDispatchInfo earlier = Native.SwapPostponed(null);
            try
            {
                ((Action<IntPtr>)Target(data))(happened);
            }
            catch (Exception exception)
            {
                earlier = earlier ?? ExceptionDispatchInfo.Capture(exception);
            }
            Native.SwapPostponed(earlier);
        }
    }
}
