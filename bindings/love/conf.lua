function love.conf(settings)
    settings.identity = "tickwire-heist"
    settings.window.title = "Heist"
    settings.modules.audio = false
    settings.modules.joystick = false
end
