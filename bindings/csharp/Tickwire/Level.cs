using System;
using System.Collections.Generic;
using static Tickwire.Native;

namespace Tickwire
{
    /// <summary>What a game can change about a level.</summary>
    public sealed class Options
    {
        /// <summary>Other first values for flags: each a Wire constant, or bare text for a string.</summary>
        public IDictionary<string, string> Flags { get; } = new Dictionary<string, string>();

        public ulong Seed { get; set; }

        public uint? Tickrate { get; set; }

        /// <summary>As `--game` spells it.</summary>
        public string Game { get; set; }

        /// <summary>As `--mode` spells it.</summary>
        public string Mode { get; set; }

        public IList<string> Fgd { get; } = new List<string>();

        /// <summary>The folders whose files the level may `use`, besides its own.</summary>
        public IList<string> Roots { get; } = new List<string>();

        /// <summary>By their names in docs/limits.md, such as "steps_per_tick".</summary>
        public IDictionary<string, ulong> Limits { get; } = new Dictionary<string, ulong>();

        internal Handle Open()
        {
            Check(tickwire_options_new(out ulong options));
            var handle = new Temporary(options);
            Check(tickwire_options_seed(options, Seed));
            Check(Tickrate == null ? Status.Ok : tickwire_options_tickrate(options, Tickrate.Value));
            Check(Game == null ? Status.Ok : tickwire_options_game(options, Utf8(Game)));
            Check(Mode == null ? Status.Ok : tickwire_options_mode(options, Utf8(Mode)));
            foreach (KeyValuePair<string, string> flag in Flags)
            {
                Check(tickwire_options_flag(options, Utf8(flag.Key), Utf8(flag.Value)));
            }
            foreach (string path in Fgd)
            {
                Check(tickwire_options_fgd(options, Utf8(path)));
            }
            foreach (string path in Roots)
            {
                Check(tickwire_options_root(options, Utf8(path)));
            }
            foreach (KeyValuePair<string, ulong> limit in Limits)
            {
                Check(tickwire_options_limit(options, Utf8(limit.Key), new UIntPtr(limit.Value)));
            }
            return handle;
        }
    }

    /// <summary>A compiled level, from which any number of simulations can start.</summary>
    public sealed class Level : Handle
    {
        private const ulong Disk = 2;

        private Level(ulong number) : base(number) { }

        public int Tickrate
        {
            get
            {
                Check(tickwire_level_tickrate(Number, out uint tickrate));
                return (int)tickrate;
            }
        }

        public IReadOnlyList<Diagnostic> Warnings =>
            Diagnostic.All(Take(tickwire_level_warnings(Number, out NativeValue given), ref given));

        /// <summary>The files that it was read from, its own first.</summary>
        public IReadOnlyList<string> Paths =>
            Take(tickwire_level_paths(Number, out NativeValue given), ref given).ToArray(path => (string)path);

        /// <summary>The names of the levels of its campaign, its own first.</summary>
        public IReadOnlyList<string> Levels =>
            Take(tickwire_level_levels(Number, out NativeValue given), ref given).ToArray(name => (string)name);

        /// <summary>Compiles Wire source, which can `use` the `std` libraries but no file.</summary>
        public static Level FromText(string source, Options options = null)
        {
            using (Handle settings = (options ?? new Options()).Open())
            {
                Native.Check(tickwire_level_from_text(Utf8(source), settings.Number, out ulong level));
                return new Level(level);
            }
        }

        /// <summary>
        /// Compiles a `.wire`, `.map`, `.bsp` or `.ent` file. It and all that it uses are read from the
        /// disk, or else by `read`, which gives null for a file that does not exist.
        /// </summary>
        public static Level Load(string path, Options options = null, Func<string, byte[]> read = null)
        {
            var reader = new Callback((Func<HostCall, Value>)(call => read((string)call[0])));
            Native.Check(tickwire_files_new(Callback.Function, null, reader.Data, out ulong own));
            using (Handle files = new Temporary(own), settings = (options ?? new Options()).Open())
            {
                Status status = tickwire_level_load(Utf8(path), settings.Number, read == null ? Disk : own, out ulong level);
                GC.KeepAlive(reader);
                Native.Check(status);
                return new Level(level);
            }
        }
    }
}
