using System;
using System.Collections.Generic;
using static Tickwire.Native;

namespace Tickwire
{
    /// <summary>
    /// What a game gives a simulation: its `host fn`s and its listeners. Neither may call the
    /// simulation, which is in the middle of a handler.
    /// </summary>
    public sealed class Host
    {
        private readonly List<KeyValuePair<string, Callback>> functions = new List<KeyValuePair<string, Callback>>();
        private readonly Callback listener;

        public Host() { listener = new Callback((Action<IntPtr>)Hear); }

        /// <summary>Prints and faults, and all other events while tracing.</summary>
        public event Action<LevelEvent> OnEvent;

        /// <summary>What `print` has printed.</summary>
        public event Action<string> OnPrint;

        /// <summary>A handler has failed, and the level goes on.</summary>
        public event Action<LevelEvent> OnFault;

        /// <summary>An entity has emitted an output with these arguments. It needs tracing.</summary>
        public event Action<EntityRef, string, IReadOnlyList<Value>> OnOutput;

        /// <summary>Whether a simulation starts with tracing on. Ticks are then slower.</summary>
        public bool Tracing { get; set; }

        /// <summary>Whether a simulation records from its start, for a bug report.</summary>
        public bool Recording { get; set; }

        /// <summary>
        /// Supplies a `host fn`, such as "health(who: Entity) -> float", to the simulations that start
        /// later. An exception is a fault in the handler that called.
        /// </summary>
        public Host Function(string signature, Func<HostCall, Value> body)
        {
            functions.Add(new KeyValuePair<string, Callback>(signature, new Callback(body)));
            return this;
        }

        /// <summary>The same for one without a result.</summary>
        public Host Function(string signature, Action<HostCall> body) => Function(signature, call =>
        {
            body(call);
            return default(Value);
        });

        internal Handle Open()
        {
            Check(tickwire_host_new(out ulong host));
            var handle = new Temporary(host);
            foreach (KeyValuePair<string, Callback> function in functions)
            {
                Check(tickwire_host_function(host, Utf8(function.Key), Callback.Function, function.Value.Data));
            }
            Check(tickwire_host_on_event(host, Callback.Listener, listener.Data));
            Check(Tracing ? tickwire_host_tracing(host) : Status.Ok);
            Check(Recording ? tickwire_host_recording(host) : Status.Ok);
            return handle;
        }

        private void Hear(IntPtr native)
        {
            var happened = new LevelEvent(Value.ReadAll(native, (UIntPtr)1)[0]);
            OnEvent?.Invoke(happened);
            if (happened.Kind == EventKind.Print)
            {
                OnPrint?.Invoke((string)happened["message"]);
            }
            else if (happened.Kind == EventKind.Fault)
            {
                OnFault?.Invoke(happened);
            }
            else if (happened.Kind == EventKind.Emit)
            {
                OnOutput?.Invoke((EntityRef)happened["entity"], (string)happened["output"], happened["args"].Items);
            }
        }
    }

    /// <summary>One call of a `host fn`.</summary>
    public sealed class HostCall
    {
        private readonly ulong call;

        internal HostCall(ulong call, Value[] args)
        {
            this.call = call;
            Args = args;
        }

        public IReadOnlyList<Value> Args { get; }

        public Value this[int index] => Args[index];

        /// <summary>Sends a fire as soon as the running tick or fire is over.</summary>
        public void Queue(Fire fire) => Check(fire.Send(tickwire_call_queue, call));
    }

    /// <summary>An input, whom it is for, and its arguments.</summary>
    public sealed class Fire
    {
        private readonly Value target;
        private readonly string input;
        private readonly Value[] args;

        /// <summary>The target is an entity, or a name that may match none or many.</summary>
        public Fire(Value target, string input, params Value[] args)
        {
            this.target = target;
            this.input = input;
            this.args = args;
        }

        internal delegate Status Sender(
            ulong handle, ref NativeValue target, byte[] input, NativeValue[] args, UIntPtr count, ref NativeValue by);

        /// <summary>The activator.</summary>
        public EntityRef? By { get; set; }

        internal Status Send(Sender send, ulong handle)
        {
            using (var memory = new Scratch())
            {
                NativeValue to = memory.Encode(target);
                NativeValue by = memory.Encode(By.HasValue ? By.Value : default(Value));
                return send(handle, ref to, Utf8(input), memory.Encode(args), Length(args), ref by);
            }
        }
    }
}
