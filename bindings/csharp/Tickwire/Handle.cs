using System;

namespace Tickwire
{
    /// <summary>Something of the library's. The garbage collector frees one that is not disposed of.</summary>
    public abstract class Handle : IDisposable
    {
        private ulong number;

        internal Handle(ulong number) { this.number = number; }

        ~Handle() { Native.tickwire_free(number); }

        internal ulong Number => number != 0 ? number : throw new ObjectDisposedException(GetType().Name);

        public void Dispose()
        {
            Native.Check(Native.tickwire_free(number));
            number = 0;
            GC.SuppressFinalize(this);
        }

        /// <summary>Calling this also keeps the handle from being finalized during the call.</summary>
        internal void Check(Status status)
        {
            GC.KeepAlive(this);
            Native.Check(status);
        }

        internal Value Take(Status status, ref NativeValue given)
        {
            Value value = Native.Take(given);
            Check(status);
            return value;
        }
    }

    internal sealed class Temporary : Handle
    {
        internal Temporary(ulong number) : base(number) { }
    }
}
