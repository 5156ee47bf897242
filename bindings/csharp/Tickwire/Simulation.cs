using System;
using System.Collections.Generic;
using static Tickwire.Native;

namespace Tickwire
{
    /// <summary>A simulation at one moment, in memory. It fits only the level that it was taken from.</summary>
    public sealed class Snapshot : Handle
    {
        internal Snapshot(ulong number) : base(number) { }
    }

    /// <summary>A running level. The game owns the loop, and calls <see cref="Tick"/>.</summary>
    public sealed class Simulation : Handle
    {
        private readonly Dictionary<string, ulong> keys = new Dictionary<string, ulong>();

        private Simulation(ulong number, Host host) : base(number) { Host = host; }

        /// <summary>The entity whose body is the top level.</summary>
        public static EntityRef World => default(EntityRef);

        /// <summary>The one that it started with. Holding it keeps its callbacks alive.</summary>
        public Host Host { get; }

        /// <summary>How many ticks have run.</summary>
        public long Now
        {
            get
            {
                Check(tickwire_now(Number, out long now));
                return now;
            }
        }

        /// <summary>Whether ticks alone would change nothing.</summary>
        public bool IsIdle
        {
            get
            {
                Check(tickwire_is_idle(Number, out byte isIdle));
                return isIdle != 0;
            }
        }

        /// <summary>Whether a debugger has stopped the level, so that a tick lets no time pass.</summary>
        public bool IsHeld
        {
            get
            {
                Check(tickwire_is_held(Number, out byte isHeld));
                return isHeld != 0;
            }
        }

        /// <summary>The level that the player is in, or null if this is no campaign.</summary>
        public string CurrentLevel => (string)Take(tickwire_current_level(Number, out NativeValue given), ref given);

        /// <summary>Creates the level's entities and runs their `OnSpawn`, at tick 0.</summary>
        public static Simulation Start(Level level, Host host)
        {
            using (Handle callbacks = host.Open())
            {
                Status status = tickwire_start(level.Number, callbacks.Number, out ulong number);
                var simulation = new Simulation(number, host);
                level.Check(status);
                return simulation;
            }
        }

        /// <summary>Starts from a save, without running the `OnSpawn`s again.</summary>
        public static Simulation Resume(Level level, Host host, byte[] save, IfChanged ifChanged, out IReadOnlyList<string> notes)
        {
            using (Handle callbacks = host.Open())
            {
                Status status = tickwire_resume(
                    level.Number, callbacks.Number, save, Length(save), ifChanged, out ulong number, out NativeValue given);
                var simulation = new Simulation(number, host);
                notes = Lines(level.Take(status, ref given));
                return simulation;
            }
        }

        public void Tick() => Check(tickwire_tick(Number));

        /// <summary>Delivers a fire at once.</summary>
        public void Fire(Fire fire) => Check(fire.Send(tickwire_fire, Number));

        public void Fire(Value target, string input, params Value[] args) => Fire(new Fire(target, input, args));

        /// <summary>Performs an `action`, and says whether its guard and the entity's state allowed it.</summary>
        public bool Perform(EntityRef entity, string action, params Value[] args)
        {
            using (var memory = new Scratch())
            {
                Check(tickwire_perform(Number, entity.Id, Utf8(action), memory.Encode(args), Length(args), out byte isAllowed));
                return isAllowed != 0;
            }
        }

        /// <summary>The first entity with this name, or else the one that the source calls so.</summary>
        public EntityRef Entity(string name)
        {
            Check(tickwire_entity(Number, Utf8(name), out uint id));
            return (EntityRef)Take(tickwire_by_id(Number, id, out NativeValue given), ref given);
        }

        /// <summary>The entities whose names fit a pattern such as "lamp_*".</summary>
        public IReadOnlyList<EntityRef> Find(string pattern) =>
            Take(tickwire_find(Number, Utf8(pattern), out NativeValue given), ref given).ToArray(it => (EntityRef)it);

        public IReadOnlyList<EntityRef> Entities() =>
            Take(tickwire_entities(Number, out NativeValue given), ref given).ToArray(it => (EntityRef)it);

        /// <summary>An entity's state, such as "Fall.Bounce".</summary>
        public string State(EntityRef entity) =>
            (string)Take(tickwire_state(Number, entity.Id, out NativeValue given), ref given);

        /// <summary>A key's value. For a number, a bool or a vector it makes no garbage.</summary>
        public Value Get(EntityRef entity, string key) =>
            Take(tickwire_get_key(Number, entity.Id, Key(key), out NativeValue given), ref given);

        /// <summary>Assigns a key. For a number, a bool or a vector it makes no garbage.</summary>
        public void Set(EntityRef entity, string key, Value value)
        {
            using (Scratch memory = value.NeedsMemory ? new Scratch() : null)
            {
                NativeValue native = value.Encode(memory);
                Check(tickwire_set_key(Number, entity.Id, Key(key), ref native));
            }
        }

        public Value Flag(string name) => Get(World, name);

        public void SetFlag(string name, Value value) => Set(World, name, value);

        public void SetTracing(bool isOn) => Check(tickwire_set_tracing(Number, isOn ? (byte)1 : (byte)0));

        /// <summary>Goes to another level of the campaign at once.</summary>
        public void Leave(string level) => Check(tickwire_leave(Number, Utf8(level)));

        public Snapshot Snapshot()
        {
            Check(tickwire_snapshot(Number, out ulong snapshot));
            return new Snapshot(snapshot);
        }

        public void Restore(Snapshot snapshot)
        {
            Check(tickwire_restore(Number, snapshot.Number));
            GC.KeepAlive(snapshot);
        }

        /// <summary>The whole state as a file, which later releases and edited levels can load.</summary>
        public byte[] Save() => (byte[])Take(tickwire_save(Number, out NativeValue given), ref given);

        /// <summary>Replaces the state with a save's, and gives notes on what no longer fits.</summary>
        public IReadOnlyList<string> Load(byte[] save, IfChanged ifChanged) =>
            Lines(Take(tickwire_load(Number, save, Length(save), ifChanged, out NativeValue given), ref given));

        /// <summary>Goes on in an edited level, as a save and a load would.</summary>
        public IReadOnlyList<string> Reload(Level edited, IfChanged ifChanged)
        {
            Value notes = Take(tickwire_reload(Number, edited.Number, ifChanged, out NativeValue given), ref given);
            GC.KeepAlive(edited);
            return Lines(notes);
        }

        /// <summary>Starts to record from the present state, for a bug report.</summary>
        public void Record() => Check(tickwire_record(Number));

        /// <summary>The same, and keeps the recording in a file too, so that a crash does not lose it.</summary>
        public void RecordTo(string path) => Check(tickwire_record_to(Number, Utf8(path)));

        /// <summary>The recording so far, as a file for `tickwire repl`.</summary>
        public byte[] Recording() => (byte[])Take(tickwire_recording(Number, out NativeValue given), ref given);

        /// <summary>Drops the recording, and ends live debugging.</summary>
        public void StopRecording() => Check(tickwire_stop_recording(Number));

        /// <summary>Lets `tickwire attach` in, from this machine and this user only.</summary>
        public void Listen() => Check(tickwire_listen(Number));

        /// <summary>Serves the debuggers without a tick, for a game that stands in a menu.</summary>
        public void Serve() => Check(tickwire_serve(Number));

        private static string[] Lines(Value list) => list.ToArray(line => (string)line);

        private ulong Key(string name)
        {
            if (!keys.TryGetValue(name, out ulong key))
            {
                Check(tickwire_key(Number, Utf8(name), out key));
                keys[name] = key;
            }
            return key;
        }
    }
}
