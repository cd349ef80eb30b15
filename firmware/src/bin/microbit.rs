//! The first BBC micro:bit, with its UART on the pins that lead to the USB serial port.
#![no_std]
#![no_main]
#![allow(
    unsafe_code,
    reason = "it writes flash, and the register crate marks writes of plain numbers unsafe"
)]

use kernlet_firmware::board::{Board, MICROBIT};
use kernlet_firmware::{chip, protocol::BAUD};
use nrf51_pac::{Interrupt, Peripherals};

const TX_PIN: usize = 24;
const RX_PIN: usize = 25;
/// This chip's watchdog runs on through a reset, so it must also outlast a probe's writing of all the flash.
const WATCHDOG_SECONDS: u32 = 20;

kernlet_firmware::firmware!(MICROBIT, set_up);

struct Nrf51(Peripherals);

fn set_up() -> Nrf51 {
    const { assert!(BAUD == 115_200) };
    let Some(chip) = Peripherals::take() else { chip::fault() };
    let uart = &chip.UART0;
    // Paused in sleep, it needs no timer to feed it.
    chip.WDT.config.write(|w| w.sleep().pause().halt().pause());
    chip.GPIO.outset.write(|w| w.pin24().set());
    chip.GPIO.pin_cnf[TX_PIN].write(|w| w.dir().output());
    chip.GPIO.pin_cnf[RX_PIN].write(|w| w.input().connect().pull().pullup());
    // SAFETY: a 1 starts a task, the watchdog takes any count, and both pins exist.
    unsafe {
        chip.WDT.crv.write(|w| w.bits(WATCHDOG_SECONDS * 32_768));
        chip.WDT.tasks_start.write(|w| w.bits(1));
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
    Nrf51(chip)
}

impl Nrf51 {
    fn end_flash_operation(&self) {
        cortex_m::asm::dsb();
        while self.0.NVMC.ready.read().ready().is_busy() {}
        self.0.NVMC.config.write(|w| w.wen().ren());
    }
}

impl chip::Chip for Nrf51 {
    const BOARD: &'static Board = &MICROBIT;
    type Interrupt = Interrupt;
    const INTERRUPT: Interrupt = Interrupt::UART0;

    fn take(&self) -> Option<u8> {
        let uart = &self.0.UART0;
        (uart.events_rxdrdy.read().bits() != 0).then(|| {
            // Cleared first: reading moves the next byte up, which raises the event again.
            uart.events_rxdrdy.reset();
            uart.rxd.read().rxd().bits()
        })
    }

    fn send(&self, byte: u8) {
        let uart = &self.0.UART0;
        uart.events_txdrdy.reset();
        // SAFETY: any byte may be sent.
        uart.txd.write(|w| unsafe { w.txd().bits(byte) });
        while uart.events_txdrdy.read().bits() == 0 {}
    }

    fn sleep(&self) {
        cortex_m::asm::wfi();
    }

    fn feed(&self) {
        self.0.WDT.rr[0].write(|w| w.rr().reload());
    }

    fn watchdog_fired(&self) -> bool {
        let fired = self.0.POWER.resetreas.read().dog().is_detected();
        // Writing a 1 clears it.
        self.0.POWER.resetreas.write(|w| w.dog().detected());
        fired
    }

    unsafe fn erase(&self, address: u32) {
        self.0.NVMC.config.write(|w| w.wen().een());
        // SAFETY: the caller vouches for the page.
        self.0.NVMC.erasepage().write(|w| unsafe { w.bits(address) });
        self.end_flash_operation();
    }

    #[inline(never)]
    unsafe fn program(&self, address: *mut u32, word: u32) {
        self.0.NVMC.config.write(|w| w.wen().wen());
        cortex_m::asm::dsb();
        // SAFETY: the caller vouches for the address.
        unsafe { address.write_volatile(word) };
        self.end_flash_operation();
    }
}
