//! The first BBC micro:bit, with its UART on the pins that lead to the USB serial port.
#![no_std]
#![no_main]
#![allow(unsafe_code, reason = "the register crate marks every write of a plain number unsafe")]

use kernlet_firmware::{board::MICROBIT, chip, protocol::BAUD};
use nrf51_pac::{Interrupt, Peripherals, UART0};

const TX_PIN: usize = 24;
const RX_PIN: usize = 25;

kernlet_firmware::firmware!(MICROBIT, set_up);

struct Uart(UART0);

fn set_up() -> Uart {
    const { assert!(BAUD == 115_200) };
    let Some(chip) = Peripherals::take() else { chip::restart() };
    let uart = chip.UART0;
    chip.GPIO.outset.write(|w| w.pin24().set());
    chip.GPIO.pin_cnf[TX_PIN].write(|w| w.dir().output());
    chip.GPIO.pin_cnf[RX_PIN].write(|w| w.input().connect().pull().pullup());
    // SAFETY: a 1 starts a task, and both pins exist.
    unsafe {
        // The RC oscillator is not exact enough for a UART: start the crystal.
        chip.CLOCK.tasks_hfclkstart.write(|w| w.bits(1));
        while chip.CLOCK.events_hfclkstarted.read().bits() == 0 {}
        uart.pseltxd.write(|w| w.bits(TX_PIN as u32));
        uart.pselrxd.write(|w| w.bits(RX_PIN as u32));
        uart.baudrate.write(|w| w.baudrate().baud115200());
        uart.enable.write(|w| w.enable().enabled());
        uart.intenset.write(|w| w.rxdrdy().set());
        uart.tasks_starttx.write(|w| w.bits(1));
        uart.tasks_startrx.write(|w| w.bits(1));
        // QEMU 7.2 does not look for input again until something wakes it, as a timer's start does.
        chip.TIMER0.tasks_start.write(|w| w.bits(1));
        chip.TIMER0.tasks_shutdown.write(|w| w.bits(1));
    }
    Uart(uart)
}

impl chip::Uart for Uart {
    type Interrupt = Interrupt;
    const INTERRUPT: Interrupt = Interrupt::UART0;

    fn take(&mut self) -> Option<u8> {
        (self.0.events_rxdrdy.read().bits() != 0).then(|| {
            // Cleared first: reading moves the next byte up, which raises the event again.
            self.0.events_rxdrdy.reset();
            self.0.rxd.read().rxd().bits()
        })
    }

    fn send(&mut self, byte: u8) {
        self.0.events_txdrdy.reset();
        // SAFETY: any byte may be sent.
        self.0.txd.write(|w| unsafe { w.txd().bits(byte) });
        while self.0.events_txdrdy.read().bits() == 0 {}
    }
}
